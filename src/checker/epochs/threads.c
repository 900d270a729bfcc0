#include "checker/epochs/threads.h"

#include "checker/wording.h"
#include "state/activity.h"
#include "state/thread_level.h"

/* The call that `thread` is in, or for 0 any other thread; no address if there is none. The site is
 * where the call entered rmaguard, since that thread's stack may move. */
static struct callsite call_of_another_thread(uint32_t thread) {
    const struct activity *own = own_activity();
    struct callsite call = {0};
    for (const struct activity *each = activities_lock(); each && !call.address;
         each = each->next) {
        union current current = activity_current(each);
        if (each != own && current.wait_kind != IDLE && (!thread || each->thread == thread))
            call = (struct callsite){load_relaxed(each->address), each->thread, current.call};
    }
    activities_unlock();
    return call;
}

#define BESIDE(other) .related = {{"other", "MPI entered", (other)}}

void check_thread_level(struct callsite call) {
    if (callers.level < LEVEL_SERIALIZED && call.thread != callers.main_thread)
        report_finding(CALL_FINDING(RULE_THREAD_LEVEL, call, .has_one_cause = true),
                       "%s from thread %u, but under %s only thread %u may call MPI",
                       call_name(call.call), call.thread,
                       callers.level == LEVEL_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED",
                       callers.main_thread);
    if (callers.level != LEVEL_SERIALIZED)
        return;
    struct callsite other = call_of_another_thread(0);
    if (other.address)
        report_finding(CALL_FINDING(RULE_THREAD_LEVEL, call, .has_one_cause = true, BESIDE(other)),
                       "%s from thread %u while thread %u is in %s, under MPI_THREAD_SERIALIZED",
                       call_name(call.call), call.thread, other.thread, call_name(other.call));
}

void check_sole_caller(struct window *window, struct callsite call) {
    uint32_t other = atomic_exchange(&window->collective_thread, call.thread);
    if (other && other != call.thread)
        report_finding(
            WINDOW_FINDING(window, RULE_THREAD_COLLECTIVE, call,
                           BESIDE(call_of_another_thread(other))),
            "%s from thread %u while thread %u is in a collective call on the same window",
            call_name(call.call), call.thread, other);
}

void report_shared_request(struct callsite wait, struct callsite other) {
    report_finding(CALL_FINDING(RULE_THREAD_REQUEST, wait, BESIDE(other)),
                   "threads %u and %u wait for one request at once", other.thread, wait.thread);
}

void check_finalizing_thread(struct callsite finalize) {
    struct callsite other = call_of_another_thread(0);
    if (finalize.thread != callers.main_thread)
        report_finding(CALL_FINDING(RULE_FINALIZE_THREAD, finalize),
                       "MPI_Finalize from thread %u, but thread %u initialised MPI",
                       finalize.thread, callers.main_thread);
    else if (other.address)
        report_finding(CALL_FINDING(RULE_FINALIZE_THREAD, finalize, BESIDE(other)),
                       "MPI_Finalize while thread %u is in %s", other.thread,
                       call_name(other.call));
}
