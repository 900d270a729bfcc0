#include "checker/deadlock/watchdog.h"

#include "checker/deadlock/capture.h"
#include "checker/deadlock/host_leader.h"
#include "checker/deadlock/node_state.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/hydra.h"
#include "os/thread.h"
#include "report/journal.h"
#include "report/log.h"
#include "report/waiting.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often a rank that is not waiting shows its locks, while another waits for one. */
#define HOLDER_INTERVAL (4 * TICK)

static struct watchdog_config config;
static pthread_t thread;
static bool is_running;
static _Atomic uint32_t must_stop;

static struct snapshot *snapshot; /* NULL unless this rank has published one */
static struct capture_params published;

static const char *name_of_window(uint64_t id, const void *unused) {
    (void)unused;
    const struct sync_state *sync = sync_state_find(id);
    return sync && sync->window ? sync->window->name : NULL;
}

/* The sync states' lock comes before the description, since rules report with it held. */
static void record_last_epochs(void) {
    if (!journal_is_open())
        return;
    _Atomic bool *lock = sync_states_enter();
    waiting_record_epochs(name_of_window);
    biased_lock_leave(lock);
}

static _Noreturn void end_process(void) {
    bool is_deadlock = node_state()->outcome == OUTCOME_DEADLOCK;
    const char *why = is_deadlock ? "the job was ended in a deadlock"
                                  : "the job was ended, since it hung after an error";
    /* A deadlock's finding says what the ranks wait for. */
    if (is_deadlock)
        waiting_withdraw();
    config.before_exit(node_state()->reporter == host.ranks[host.own_node_rank] ? why : NULL);
    record_last_epochs();
    struct timespec until = timespec_of(node_state()->ends_at_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
        continue;
    hydra_abort(config.options->error_exitcode);
    _exit(config.options->error_exitcode);
}

static void withdraw(void) {
    if (!snapshot)
        return;
    snapshot_slot_withdraw();
    withdraw_waits();
    host_leader_resign();
    free(snapshot);
    snapshot = NULL;
}

static bool has_unrepaired_error(void) {
    struct summary summary = {0};
    log_summarise(&summary);
    return summary.findings[SEVERITY_ERROR] > summary.repaired_errors;
}

static bool publish(void) {
    snapshot->has_error = snapshot->is_idle && has_unrepaired_error();
    snapshot->outlives_deadlock = !config.options->ends_deadlocks && !config.options->halt;
    return snapshot_slot_publish(snapshot);
}

/* Returns whether the snapshot is a new one. */
static bool look_at_threads(uint64_t now, bool is_confirming) {
    struct activity *activities = activities_lock();
    struct stall stall = stall_detect(activities, now);
    if (config.any_enforces && config.options->stall_time)
        stall_note_idleness(&stall, activities, (uint64_t)config.options->stall_time * SECOND, now);
    bool has_moved = !snapshot || stall_differs(&stall, &published.stall);
    bool wants_callers = is_confirming && stall.position_hash && !has_moved;
    bool is_new = has_moved || (wants_callers && !published.with_callers);
    /* A rank that is not waiting may hold the lock that another one is waiting for. */
    bool is_needed = stall.since_ns || now < node_state()->lock_wanted_ns + HOLDER_INTERVAL;
    is_new = is_needed && (is_new || (!stall.since_ns && now - published.now >= HOLDER_INTERVAL));
    if (is_new && !snapshot)
        snapshot = malloc(SNAPSHOT_ROOM);
    if (is_new)
        published = (struct capture_params){stall, config.requests, now, wants_callers};
    if (is_new && snapshot)
        capture(snapshot, SNAPSHOT_ROOM, activities, &published);
    activities_unlock();
    if (!is_needed || (is_new && snapshot && !publish()))
        withdraw();
    return is_new;
}

static void tick(void) {
    uint64_t now = now_ns();
    uint64_t round_id = node_state()->round_id;
    bool is_new = look_at_threads(now, round_id != 0);
    if (!snapshot)
        return;
    if (snapshot->wants_lock)
        node_state()->lock_wanted_ns = now;
    /* A new snapshot may be of a thread that was just waking. */
    if (!is_new)
        snapshot_slot_answer(round_id);
    record_waits(snapshot, config.ranks, is_new, now);
    if (snapshot->since_ns && !node_state()->outcome && snapshot_slot_is_first())
        host_leader_tick(snapshot, config.ranks, config.options->stall_time, now);
    else
        host_leader_resign();
}

static void *run_watchdog(void *unused) {
    const struct timespec pause = timespec_of(TICK);
    for (;;) {
        syscall(SYS_futex, &must_stop, FUTEX_WAIT_PRIVATE, 0, &pause, NULL, 0);
        if (!node_state()->ends_at_ns && !must_stop)
            tick();
        if (node_state()->ends_at_ns)
            end_process();
        if (must_stop)
            break;
    }
    withdraw();
    return unused;
}

bool watchdog_start(const struct watchdog_config *given) {
    config = *given;
    if (!host.is_whole_job)
        stuck_folder_choose(config.options->out, config.job_id, host.ranks[host.own_node_rank]);
    is_running = start_own_thread(&thread, run_watchdog);
    return is_running;
}

void watchdog_stop(void) {
    if (!is_running)
        return;
    must_stop = true;
    syscall(SYS_futex, &must_stop, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_join(thread, NULL);
    is_running = false;
}
