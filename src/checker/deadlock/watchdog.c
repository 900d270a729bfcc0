#include "checker/deadlock/watchdog.h"

#include "checker/deadlock/capture.h"
#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/deadlock_report.h"
#include "checker/deadlock/node_state.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/hydra.h"
#include "os/stderr.h"
#include "os/thread.h"
#include "report/describe.h"
#include "report/history.h"
#include "report/journal.h"
#include "report/log.h"
#include "report/symbols/symbols.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often a rank that is not waiting shows its locks, while another waits for one. */
#define HOLDER_INTERVAL (4 * TICK)
#define POLL_INTERVAL (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so ranks get time to write and exit together. */
#define EXIT_DELAY (2 * TICK + 100 * MILLISECOND)
#define HOSTS_TIMEOUT (4 * TICK)

/* Files read for a message. If every host read all, the total would grow with their square. */
enum { MOST_HOSTS_READ = 8 };

static struct watchdog_config config;
static struct own_thread thread;
static bool is_running;
static _Atomic uint32_t must_stop;

static struct snapshot *snapshot; /* NULL unless this rank has published one */
static struct capture_params published;
static struct confirmation confirmation;
static struct folder_schedule schedule;

/* When this rank has moved, or another leads the host. */
static void resign_as_leader(void) {
    stuck_folder_leave();
    if (confirmation.round_id || schedule.next_ns)
        node_state()->round_id = 0;
    confirmation_drop(&confirmation);
    node_state()->folder_visits += schedule.next_ns != 0;
    schedule = (struct folder_schedule){0};
}

static void tell_host(struct notice notice, uint64_t exit_delay) {
    node_state()->round_id = 0;
    node_state()->reporter = notice.reporter;
    node_state()->outcome = notice.outcome;
    if (notice.outcome != OUTCOME_LEFT_RUNNING)
        node_state()->ends_at_ns = now_ns() + exit_delay;
}

static void tell_job(enum job_outcome outcome, int reporter) {
    struct notice notice = {.outcome = outcome, .reporter = reporter};
    stuck_folder_post(notice);
    /* Each host takes its file away when it has heard. */
    for (uint64_t limit = now_ns() + HOSTS_TIMEOUT; stuck_folder_has_others() && now_ns() < limit;)
        poll(NULL, 0, POLL_INTERVAL / MILLISECOND);
    stuck_folder_remove();
    tell_host(notice, EXIT_DELAY);
}

static void relay(struct notice notice) {
    confirmation_drop(&confirmation);
    node_state()->round_id = notice.round_id;
    if (!notice.outcome)
        return;
    /* The coordinator must not be killed before it has cleared the folder, so we exit later. */
    tell_host(notice, EXIT_DELAY + POLL_INTERVAL);
    stuck_folder_leave();
}

static void decide(struct global_snapshot *snapshots, uint64_t now) {
    uint64_t asked = confirmation.round_id;
    if (confirmation_advance(&confirmation, snapshots, now)) {
        log_never_halt();
        report_deadlock(snapshots);
        bool goes_on = false;
        FOR_EACH_STATE (state, snapshots)
            goes_on |= state->snapshot->outlives_deadlock;
        tell_job(goes_on ? OUTCOME_LEFT_RUNNING : OUTCOME_DEADLOCK, host.ranks[host.own_node_rank]);
    } else if (confirmation_confirms_hang(&confirmation, snapshots, now)) {
        say("rank %d has an error, and no rank has made progress for %d s, so the job is ended",
            first_with_error(snapshots), config.options->stall_time);
        tell_job(OUTCOME_HANG, first_with_error(snapshots));
    } else {
        if (confirmation.round_id != asked)
            stuck_folder_post((struct notice){.round_id = confirmation.round_id});
        node_state()->round_id = confirmation.round_id;
    }
}

/* Only a wait on a window or an error makes the folder, so other programs write no file. */
static void exchange_with_hosts(struct global_snapshot *snapshots, uint64_t now) {
    bool is_in_rma = false;
    int idle_ranks = 0;
    FOR_EACH_STATE (state, snapshots) {
        is_in_rma |= state->snapshot->is_in_rma;
        idle_ranks += state->snapshot->is_idle;
    }
    struct host_wait wait = {.since_ns = snapshot->since_ns,
                             .stall_time = config.options->stall_time,
                             .earlier_visits = node_state()->folder_visits,
                             .is_idle = idle_ranks == host.node_size,
                             .is_urgent = confirmation.suspect_positions || node_state()->round_id};
    if (!folder_visit_is_due(&schedule, &wait, now))
        return;
    bool is_hung = wait.is_idle && first_with_error(snapshots) >= 0;
    if (stuck_folder_submit(snapshots, is_in_rma || is_hung) && !stuck_folder_coordinate()) {
        relay(stuck_folder_notice());
        return;
    }
    stuck_folder_gather(snapshots, SIZE_MAX);
    decide(snapshots, now);
}

/* Gathers the snapshots, exchanges them with the other hosts, decides or passes on the
 * coordinator's decision, and tells of long waits. What is decided goes into the node state. */
static void lead_host(uint64_t now) {
    struct global_snapshot snapshots;
    if (!global_snapshot_init(&snapshots, config.ranks))
        return;
    snapshot_slot_gather(&snapshots);
    if (host.is_whole_job)
        decide(&snapshots, now);
    else
        exchange_with_hosts(&snapshots, now);
    if (!node_state()->outcome && !confirmation.suspect_positions && !node_state()->round_id &&
        stalls_are_due(&snapshots, config.options->stall_time, now)) {
        stuck_folder_gather(&snapshots, MOST_HOSTS_READ);
        print_stalls(&snapshots, config.library, now);
    }
    global_snapshot_destroy(&snapshots);
}

static const char *name_of_window(uint64_t id, const void *unused) {
    (void)unused;
    const struct sync_state *sync = sync_state_find(id);
    return sync && sync->window ? sync->window->name : NULL;
}

/* Writes this rank's part of the time line. The sync states' lock comes before the description,
 * since rules report with it held. */
static void record_last_epochs(void) {
    if (!journal_is_open())
        return;
    _Atomic bool *lock = sync_states_enter();
    description_borrow();
    symbols_begin(true);
    history_capture(0);
    history_write(NULL, name_of_window, NULL);
    description_return();
    biased_lock_leave(lock);
}

static _Noreturn void end_process(void) {
    bool is_deadlock = node_state()->outcome == OUTCOME_DEADLOCK;
    const char *why = is_deadlock ? "the job was ended in a deadlock"
                                  : "the job was ended, since it hung after an error";
    /* Once another host has exited, a stuck call may fail. What follows is no fault of the
     * program's or the library's. */
    log_close();
    /* A deadlock's finding says what the ranks wait for. */
    if (is_deadlock)
        journal_waiting(NULL, 0);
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
    resign_as_leader();
    free(snapshot);
    snapshot = NULL;
}

static bool publish(void) {
    struct summary summary = {0};
    if (snapshot->is_idle)
        log_summarise(&summary);
    snapshot->has_error = summary.findings[SEVERITY_ERROR] > summary.repaired_errors;
    snapshot->outlives_deadlock = (!config.options->ends_deadlocks && !config.options->halt) ||
                                  (config.options->stop && log_has_errors);
    return snapshot_slot_publish(snapshot);
}

/* Returns whether the snapshot is a new one. */
static bool look_at_threads(uint64_t now, bool is_confirming) {
    struct activity *activities = activities_lock();
    struct stall stall = stall_detect(activities, now);
    spinning_detect(&stall, config.forget_caller, now);
    if (config.any_enforces && config.options->stall_time && !config.options->stop)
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
        lead_host(now);
    else
        resign_as_leader();
}

static void *run_watchdog(void *unused) {
    const struct timespec pause = timespec_of(TICK);
    do {
        syscall(SYS_futex, &must_stop, FUTEX_WAIT_PRIVATE, 0, &pause, NULL, 0);
        if (!node_state()->ends_at_ns && !must_stop)
            tick();
        if (node_state()->ends_at_ns)
            end_process();
    } while (!must_stop);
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
    join_own_thread(&thread);
    is_running = false;
}
