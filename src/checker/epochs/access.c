#include "checker/epochs/access.h"

#include "checker/wording.h"

#include <inttypes.h>

bool check_target(struct window *window, struct callsite call, int64_t target) {
    if (target == NULL_TARGET || window_has_rank(window, target))
        return true;
    report_finding(WINDOW_FINDING(window, RULE_RANK_INVALID, call),
                   "%s names rank %" PRId64 ", but the window has ranks 0..%d",
                   call_name(call.call), target, window->size - 1);
    return false;
}

/* The start or fence that the caller may have taken for a lock. */
static struct callsite active_epoch(const struct window *window) {
    if (load_relaxed(window->start.open))
        return window->start.opened;
    return load_relaxed(window->fence) >= FENCE_TENTATIVE ? window->fenced : (struct callsite){0};
}

static COLD void report_unlocked_target(struct window *window, struct callsite call,
                                        int64_t target) {
    bool is_flush = call_category_of(call.call) != CATEGORY_OPERATION;
    enum rule rule = is_flush ? RULE_FLUSH_UNLOCKED_TARGET : RULE_OP_WRONG_TARGET;
    struct overlap held = lock_table_held(&window->locks, ALL_TARGETS);
    report_finding(WINDOW_FINDING(window, rule, call, OPENED_BY(held.site)),
                   "%s %s %s, which is not locked; the open epoch locks %s", call_name(call.call),
                   is_flush ? "of" : "targets", name_target(target).text,
                   name_target(held.site.address ? held.target : NULL_TARGET).text);
}

static COLD void report_operation(struct window *window, struct callsite call, int64_t target,
                                  bool with_request) {
    const char *name = call_name(call.call);
    if (lock_table_is_passive(&window->locks))
        report_unlocked_target(window, call, target);
    else if (with_request)
        report_finding(WINDOW_FINDING(window, RULE_REQUEST_OUTSIDE_PASSIVE, call,
                                      OPENED_BY(active_epoch(window))),
                       "%s targets %s outside a lock epoch", name, name_target(target).text);
    else if (load_relaxed(window->start.open))
        report_finding(
            WINDOW_FINDING(window, RULE_OP_WRONG_TARGET, call, OPENED_BY(window->start.opened)),
            "%s targets %s, which is not in the start group %s", name, name_target(target).text,
            name_group(&window->start).text);
    else if (load_relaxed(window->fence) == FENCE_SEALED)
        report_finding(WINDOW_FINDING(window, RULE_NOSUCCEED_VIOLATED, call,
                                      .related = {{"epoch", "asserted", window->fenced}}),
                       "%s targets %s after a fence that asserted MPI_MODE_NOSUCCEED", name,
                       name_target(target).text);
    else
        report_finding(WINDOW_FINDING(window, RULE_OP_OUTSIDE_EPOCH, call),
                       "%s targets %s outside any access epoch", name, name_target(target).text);
}

static bool has_epoch(struct window *window, int64_t target, bool with_request) {
    bool is_null = target == NULL_TARGET;
    if (is_null ? lock_table_is_passive(&window->locks)
                : lock_table_covers(&window->locks, (int)target))
        return true;
    if (with_request)
        return false;
    if (load_relaxed(window->start.open))
        return is_null || !load_relaxed(window->start.members) ||
               window_start_covers(window, (int)target);
    return load_relaxed(window->fence) >= FENCE_TENTATIVE;
}

bool check_operation(struct window *window, struct callsite call, int64_t target,
                     bool with_request) {
    if (!check_target(window, call, target))
        return false;
    if (has_epoch(window, target, with_request))
        return true;
    report_operation(window, call, target, with_request);
    return false;
}

void check_passive(struct window *window, struct callsite call) {
    if (lock_table_is_passive(&window->locks))
        return;
    enum rule rule =
        call.call == CALL_Win_sync ? RULE_SYNC_OUTSIDE_PASSIVE : RULE_FLUSH_OUTSIDE_PASSIVE;
    report_finding(WINDOW_FINDING(window, rule, call, OPENED_BY(active_epoch(window))),
                   "%s outside a lock epoch: this process holds no lock on the window",
                   call_name(call.call));
}

void check_flush(struct window *window, struct callsite call, int64_t target) {
    if (target == NULL_TARGET || !check_target(window, call, target) ||
        lock_table_covers(&window->locks, (int)target))
        return;
    if (lock_table_is_passive(&window->locks))
        report_unlocked_target(window, call, target);
    else
        check_passive(window, call);
}
