#include "checker/epochs/locks.h"

#include "checker/wording.h"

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
