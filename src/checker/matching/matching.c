#include "checker/matching/matching.h"

#include "checker/arguments/subscriptions.h"
#include "checker/deadlock/watchdog.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "report/log.h"
#include "state/comm_naming.h"
#include "state/thread_level.h"
#include "state/traffic.h"
#include "transport/node_setup.h"

static void read_letter(const struct letter *letter) {
    _Atomic bool *guard = ledgers_enter();
    struct ledger *ledger = ledger_find(letter->window);
    if (letter->kind == LETTER_APPOINTMENT)
        read_appointment(letter);
    else if (letter->kind == LETTER_FAREWELL)
        read_farewell(ledger, letter);
    else if (ledger && letter->kind == LETTER_ASSERTION)
        read_assertion(ledger, letter);
    else if (ledger && (letter->kind == LETTER_SUBSCRIPTION || letter->kind == LETTER_DETACHED))
        read_subscription_letter(ledger, letter);
    else if (ledger)
        read_notice(ledger, letter);
    biased_lock_leave(guard);
}

void announce_open_epoch(void) {
    CONFER(job.confers, exposure_announce_late());
}

static enum thread_model thread_model(void) {
    if (callers.level == LEVEL_SERIALIZED)
        return CALLERS_IN_TURN;
    return callers.level == LEVEL_MULTIPLE ? CALLERS_AT_ONCE : ONE_CALLER;
}

void conferring_start(const char *job_id) {
    if (job.everyone == MPI_COMM_NULL)
        return;
    /* All members of a communicator must agree on whether its messages are counted. */
    if (!traffic_start(job.size, job.thread_multiple))
        job_out_of_memory();
    name_first_comms();
    job.confers = job.lowest_checks > CHECKS_OFF && take_seats();
    if (!job.confers) {
        if (job.options.checks > CHECKS_OFF)
            coverage_gap(job.lowest_checks > CHECKS_OFF
                             ? "there was no memory to compare epochs between ranks"
                             : "epochs are not compared between ranks, since some have checks off");
        return;
    }
    log_share(&board->bulletin);
    mail_start(read_letter);
    own_activity();
    struct watch_orders orders = {.ranks = job.size,
                                  .threads = thread_model(),
                                  .requests = {sizeof(MPI_Request), (uintptr_t)MPI_REQUEST_NULL},
                                  .options = &job.options,
                                  .any_enforces = job.any_enforces,
                                  .job_id = job_id,
                                  .last_words = verdict_before_deadlock_exit};
    if (!watchdog_start(&orders))
        coverage_gap("no thread could be started to watch for deadlocks");
}

void conferring_end(struct callsite finalize) {
    if (!job.confers)
        return;
    _Atomic bool *guard = ledgers_enter();
    for (struct ledger *ledger = ledgers_first(); ledger; ledger = ledger->hh.next)
        close_pairings(ledger, finalize);
    biased_lock_leave(guard);
    mail_send();

    struct activity *activity = own_activity();
    errand_store(&activity->errands[0],
                 (struct errand){.kind = ERRAND_FINALIZE, .call = CALL_Finalize});
    finalize.call = CALL_Finalize;
    enter_at(IN_ERRANDS, finalize, 0, 1);
    mail_settle();
    activity_leave(activity, 0);
    watchdog_stop();
    job.confers = false;
}
