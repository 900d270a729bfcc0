#include "checker/epochs/epochs.h"

#include "checker/wording.h"

static void report_if_in_fence(struct window *window, struct callsite call, enum rule rule) {
    if (load_relaxed(window->fence) == FENCE_CONFIRMED)
        report_finding(
            WINDOW_FINDING(window, rule, call,
                           .related = {{"operation", "operation issued", window->confirmed},
                                       {"epoch", "epoch opened", window->fenced}}),
            rule == RULE_NOPRECEDE_VIOLATED
                ? "%s asserts MPI_MODE_NOPRECEDE, but has operations to complete"
                : "%s while operations are pending that only another MPI_Win_fence completes",
            call_name(call.call));
}

static void report_if_in_start(struct window *window, struct callsite call, enum rule rule) {
    if (load_relaxed(window->start.open))
        report_finding(WINDOW_FINDING(window, rule, call, OPENED_BY(window->start.opened)),
                       "%s while the MPI_Win_start for ranks %s has had no MPI_Win_complete",
                       call_name(call.call), name_group(&window->start).text);
}

static void report_if_in_post(struct window *window, struct callsite call, enum rule rule) {
    if (load_relaxed(window->post.open))
        report_finding(WINDOW_FINDING(window, rule, call, OPENED_BY(window->post.opened)),
                       "%s while the MPI_Win_post for ranks %s has had no MPI_Win_wait",
                       call_name(call.call), name_group(&window->post).text);
}

static void report_if_in_lock(struct window *window, struct callsite call, enum rule rule) {
    if (!load_relaxed(window->locks.hold_count))
        return;
    struct overlap held = lock_table_held(&window->locks, ALL_TARGETS);
    report_finding(WINDOW_FINDING(window, rule, call, OPENED_BY(held.site)),
                   "%s while this process has %s locked", call_name(call.call),
                   name_locked(held.target).text);
}

void check_fence(struct window *window, struct callsite call, bool noprecede) {
    report_if_in_lock(window, call, RULE_ACCESS_OVERLAP);
    report_if_in_start(window, call, RULE_ACCESS_OVERLAP);
    report_if_in_post(window, call, RULE_EXPOSURE_OVERLAP);
    if (noprecede)
        report_if_in_fence(window, call, RULE_NOPRECEDE_VIOLATED);
}

void check_start(struct window *window, struct callsite call, struct callsite earlier) {
    if (earlier.address)
        report_if_in_start(window, call, RULE_ACCESS_OVERLAP);
    report_if_in_lock(window, call, RULE_ACCESS_OVERLAP);
    report_if_in_fence(window, call, RULE_ACCESS_OVERLAP);
}

void check_post(struct window *window, struct callsite call, struct callsite earlier) {
    if (earlier.address)
        report_if_in_post(window, call, RULE_EXPOSURE_OVERLAP);
    if (load_relaxed(window->fence_exposes))
        report_if_in_fence(window, call, RULE_EXPOSURE_OVERLAP);
    if (lock_table_covers(&window->locks, window->rank))
        report_finding(
            WINDOW_FINDING(window, RULE_LOCKED_AND_EXPOSED, call,
                           OPENED_BY(lock_table_held(&window->locks, window->rank).site)),
            "MPI_Win_post exposes rank %d's window while that rank has it locked", window->rank);
}

void report_null_group(struct window *window, struct callsite call) {
    report_finding(WINDOW_FINDING(window, RULE_GROUP_INVALID, call), "%s is given MPI_GROUP_NULL",
                   call_name(call.call));
}

void report_repeated_member(struct window *window, struct callsite call, int rank) {
    report_finding(WINDOW_FINDING(window, RULE_GROUP_INVALID, call,
                                  .hint = "the ranks given to MPI_Group_incl must be distinct"),
                   "the group given to %s has rank %d twice", call_name(call.call), rank);
}

void report_outsider(struct window *window, struct callsite call, int member, int world_rank) {
    report_finding(WINDOW_FINDING(window, RULE_GROUP_INVALID, call),
                   "member %d of the group given to %s (%s of %s) is not in the window", member,
                   call_name(call.call),
                   world_rank < 0 ? "a process" : name_target(world_rank).text,
                   world_rank < 0 ? "another job" : "MPI_COMM_WORLD");
}

void report_unopened(struct window *window, struct callsite call) {
    bool is_complete = call.call == CALL_Win_complete;
    enum rule rule = is_complete ? RULE_COMPLETE_WITHOUT_START : RULE_WAIT_WITHOUT_POST;
    report_finding(WINDOW_FINDING(window, rule, call), "%s with no %s open", call_name(call.call),
                   is_complete ? "MPI_Win_start" : "MPI_Win_post");
}

void check_lock(struct window *window, struct callsite call, int target) {
    report_if_in_start(window, call, RULE_ACCESS_OVERLAP);
    report_if_in_fence(window, call, RULE_ACCESS_OVERLAP);
    if (load_relaxed(window->post.open) && (target == ALL_TARGETS || target == window->rank))
        report_finding(
            WINDOW_FINDING(window, RULE_LOCKED_AND_EXPOSED, call, OPENED_BY(window->post.opened)),
            "%s locks rank %d's own window while a post exposes it to %s", call_name(call.call),
            window->rank, name_group(&window->post).text);
}

bool check_closed(struct window *window, struct callsite call) {
    enum rule rule = call.call == CALL_Finalize ? RULE_FINALIZE_PENDING : RULE_FREE_IN_EPOCH;
    report_if_in_lock(window, call, rule);
    report_if_in_start(window, call, rule);
    report_if_in_post(window, call, rule);
    report_if_in_fence(window, call, RULE_FENCE_UNCLOSED);
    return fence_overlaps_nothing(window, true);
}

static const char *const unrepaired_hints[] = {
    [REMEDY_CANNOT_WAIT] = "a thread can be made to wait its turn only under MPI_THREAD_MULTIPLE: "
                           "ask for that, or hold a mutex from lock to unlock",
    [REMEDY_BEHIND_NESTED_LOCK] =
        "this shared lock was let into another thread's MPI_Win_lock_all, and keeps every rank "
        "locked until its unlock: use one kind of lock in all threads",
    [REMEDY_UNLOCKED] = "this lock had to share an MPI_MODE_NOCHECK epoch, and so keeps no other "
                        "process out: give the assertion in all threads or in none",
};

/* Repeats come here on every contended lock, so the messages take nothing that costs to build. */
void report_overlap(struct window *window, struct callsite call, int target,
                    const struct overlap *held, enum remedy remedy) {
    if (held->own) {
        report_finding(WINDOW_FINDING(window, RULE_LOCK_DUPLICATE, call, OPENED_BY(held->site)),
                       "%s of %s by a thread that already has %s locked", call_name(call.call),
                       name_locked(target).text, name_locked(held->target).text);
        return;
    }
    /* Another thread is leaving an epoch that it shared with this one, which has been reported. */
    if (held->site.thread == call.thread && remedy == REMEDY_SERIALISED)
        return;
    const struct raw_finding *raw = WINDOW_FINDING(
        window, RULE_THREAD_EPOCH_RACE, call, .repaired = remedy == REMEDY_SERIALISED,
        .related = {{"holder", "epoch opened", held->site}}, .hint = unrepaired_hints[remedy]);
    int common = target == ALL_TARGETS ? held->target : target;
    if (remedy == REMEDY_BEHIND_NESTED_LOCK)
        report_finding(raw, "thread %u cannot lock rank %d while thread %u has rank %d locked",
                       call.thread, target, held->site.thread, held->target);
    else if (common == ALL_TARGETS)
        report_finding(raw, "threads %u and %u lock all ranks of one window at once",
                       held->site.thread, call.thread);
    else
        report_finding(raw, "threads %u and %u lock rank %d of one window at once",
                       held->site.thread, call.thread, common);
}

void report_unlock_without_lock(struct window *window, struct callsite call, int target) {
    struct overlap held = lock_table_held(&window->locks, ALL_TARGETS);
    const struct raw_finding *raw =
        WINDOW_FINDING(window, RULE_UNLOCK_WITHOUT_LOCK, call, OPENED_BY(held.site));
    if (held.site.address)
        report_finding(raw, "%s of %s matches no lock; the open epoch is %s of %s",
                       call_name(call.call), name_locked(target).text, call_name(held.site.call),
                       name_locked(held.target).text);
    else
        report_finding(raw, "%s of %s while nothing is locked", call_name(call.call),
                       name_locked(target).text);
}

void report_lock_type(struct window *window, struct callsite call, int lock_type) {
    report_finding(WINDOW_FINDING(window, RULE_LOCK_TYPE_INVALID, call),
                   "lock type %d is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", lock_type);
}
