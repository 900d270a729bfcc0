#include "checker/deadlock/host_leader.h"

#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/deadlock_report.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/stderr.h"
#include "report/log.h"

#include "checker/deadlock/node_state.h"
#include <poll.h>

#define SHORT_NAP (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so ranks get time to write, and then exit together.
 */
#define TIME_TO_PACK (2 * TICK + 100 * MILLISECOND)
#define PATIENCE_WITH_HOSTS (4 * TICK)

/* Files read for a message. If every host read all, the total would grow with their square. */
enum { HOSTS_TOLD_OF = 8 };

static struct confirmation confirmation;
static struct folder_schedule schedule;

void stand_down(void) {
    stuck_folder_leave();
    if (confirmation.round || schedule.next_ns)
        node_state()->round = 0;
    confirmation_drop(&confirmation);
    node_state()->folder_visits += schedule.next_ns != 0;
    schedule = (struct folder_schedule){0};
}

static void tell_host(struct notice notice, uint64_t time_to_pack) {
    node_state()->round = 0;
    node_state()->reporter = notice.reporter;
    node_state()->fate = notice.fate;
    if (notice.fate != FATE_LEFT_RUNNING)
        node_state()->ends_at_ns = now_ns() + time_to_pack;
}

static void tell_job(enum job_fate fate, int reporter) {
    struct notice notice = {.fate = fate, .reporter = reporter};
    stuck_folder_post(notice);
    /* Each host takes its file away when it has heard. */
    for (uint64_t limit = now_ns() + PATIENCE_WITH_HOSTS;
         stuck_folder_has_others() && now_ns() < limit;)
        poll(NULL, 0, SHORT_NAP / MILLISECOND);
    stuck_folder_remove();
    tell_host(notice, TIME_TO_PACK);
}

static void relay(struct notice notice) {
    confirmation_drop(&confirmation);
    node_state()->round = notice.round;
    if (!notice.fate)
        return;
    /* Exits later than the coordinator, which must not be killed before it has cleared the folder.
     */
    tell_host(notice, TIME_TO_PACK + SHORT_NAP);
    stuck_folder_leave();
}

static bool is_to_be_left_running(const struct global_snapshot *global) {
    FOR_EACH_STATE (state, global)
        if (state->snapshot->outlives_deadlock)
            return true;
    return false;
}

static void judge(struct global_snapshot *global, int stall_time, uint64_t now) {
    uint64_t asked = confirmation.round;
    if (confirmation_advance(&confirmation, global, now)) {
        log_never_halt();
        report_deadlock(global);
        tell_job(is_to_be_left_running(global) ? FATE_LEFT_RUNNING : FATE_DEADLOCK,
                 host.ranks[host.own_node_rank]);
    } else if (confirmation_confirms_hang(&confirmation, global, now)) {
        say("rank %d has an error, and no rank has made progress for %d s, so the job is ended",
            first_with_error(global), stall_time);
        tell_job(FATE_HANG, first_with_error(global));
    } else {
        if (confirmation.round != asked)
            stuck_folder_post((struct notice){.round = confirmation.round});
        node_state()->round = confirmation.round;
    }
}

/* Only a wait on a window or an error makes the folder, so other programs write no file. */
static void confer(struct global_snapshot *global, int stall_time, uint64_t since_ns,
                   uint64_t now) {
    bool is_in_rma = false;
    int idle_ranks = 0;
    FOR_EACH_STATE (state, global) {
        is_in_rma |= state->snapshot->is_in_rma;
        idle_ranks += state->snapshot->is_idle;
    }
    struct host_wait wait = {.since_ns = since_ns,
                             .stall_time = stall_time,
                             .earlier_visits = node_state()->folder_visits,
                             .is_idle = idle_ranks == host.node_size,
                             .is_urgent = confirmation.stall_ids || node_state()->round};
    if (!folder_visit_is_due(&schedule, &wait, now))
        return;
    bool is_hung = wait.is_idle && first_with_error(global) >= 0;
    if (stuck_folder_submit(global, is_in_rma || is_hung) && !stuck_folder_claim()) {
        relay(stuck_folder_notice());
        return;
    }
    stuck_folder_gather(global, SIZE_MAX);
    judge(global, stall_time, now);
}

void act_for_host(const struct snapshot *own, int ranks, int stall_time, uint64_t now) {
    struct global_snapshot global;
    if (!global_snapshot_init(&global, ranks))
        return;
    snapshot_slot_gather(&global);
    if (host.is_whole_job)
        judge(&global, stall_time, now);
    else
        confer(&global, stall_time, own->since_ns, now);
    if (!node_state()->fate && !confirmation.stall_ids && !node_state()->round &&
        stalls_are_due(&global, stall_time, now)) {
        stuck_folder_gather(&global, HOSTS_TOLD_OF);
        print_stalls(&global, now);
    }
    global_snapshot_destroy(&global);
}
