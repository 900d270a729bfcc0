#include "checker/deadlock/host_leader.h"

#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/deadlock_report.h"
#include "checker/deadlock/node_state.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/stderr.h"
#include "report/log.h"

#include <poll.h>

#define POLL_INTERVAL (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so ranks get time to write and exit together. */
#define EXIT_DELAY (2 * TICK + 100 * MILLISECOND)
#define HOSTS_TIMEOUT (4 * TICK)

/* Files read for a message. If every host read all, the total would grow with their square. */
enum { MOST_HOSTS_READ = 8 };

static struct confirmation confirmation;
static struct folder_schedule schedule;

void host_leader_resign(void) {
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

static bool is_to_be_left_running(const struct global_snapshot *snapshots) {
    FOR_EACH_STATE (state, snapshots)
        if (state->snapshot->outlives_deadlock)
            return true;
    return false;
}

static void decide(struct global_snapshot *snapshots, int stall_time, uint64_t now) {
    uint64_t asked = confirmation.round_id;
    if (confirmation_advance(&confirmation, snapshots, now)) {
        log_never_halt();
        report_deadlock(snapshots);
        tell_job(is_to_be_left_running(snapshots) ? OUTCOME_LEFT_RUNNING : OUTCOME_DEADLOCK,
                 host.ranks[host.own_node_rank]);
    } else if (confirmation_confirms_hang(&confirmation, snapshots, now)) {
        say("rank %d has an error, and no rank has made progress for %d s, so the job is ended",
            first_with_error(snapshots), stall_time);
        tell_job(OUTCOME_HANG, first_with_error(snapshots));
    } else {
        if (confirmation.round_id != asked)
            stuck_folder_post((struct notice){.round_id = confirmation.round_id});
        node_state()->round_id = confirmation.round_id;
    }
}

/* Only a wait on a window or an error makes the folder, so other programs write no file. */
static void exchange_with_hosts(struct global_snapshot *snapshots, int stall_time,
                                uint64_t since_ns, uint64_t now) {
    bool is_in_rma = false;
    int idle_ranks = 0;
    FOR_EACH_STATE (state, snapshots) {
        is_in_rma |= state->snapshot->is_in_rma;
        idle_ranks += state->snapshot->is_idle;
    }
    struct host_wait wait = {.since_ns = since_ns,
                             .stall_time = stall_time,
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
    decide(snapshots, stall_time, now);
}

void host_leader_tick(const struct snapshot *own, int ranks, int stall_time, uint64_t now) {
    struct global_snapshot snapshots;
    if (!global_snapshot_init(&snapshots, ranks))
        return;
    snapshot_slot_gather(&snapshots);
    if (host.is_whole_job)
        decide(&snapshots, stall_time, now);
    else
        exchange_with_hosts(&snapshots, stall_time, own->since_ns, now);
    if (!node_state()->outcome && !confirmation.suspect_positions && !node_state()->round_id &&
        stalls_are_due(&snapshots, stall_time, now)) {
        stuck_folder_gather(&snapshots, MOST_HOSTS_READ);
        print_stalls(&snapshots, now);
    }
    global_snapshot_destroy(&snapshots);
}
