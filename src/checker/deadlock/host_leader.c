#include "checker/deadlock/host_leader.h"

#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/deadlock.h"
#include "checker/deadlock/folder_schedule.h"
#include "checker/deadlock/snapshot_slot.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/stderr.h"
#include "report/log.h"
#include "checker/deadlock/node_state.h"

#define SHORT_NAP (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so all ranks get time to write, and then go at once.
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
        sleep_until(now_ns() + SHORT_NAP);
    stuck_folder_remove();
    tell_host(notice, TIME_TO_PACK);
}

static void relay(struct notice notice) {
    confirmation_drop(&confirmation);
    node_state()->round = notice.round;
    if (!notice.fate)
        return;
    /* Later than the judge, which must not be killed before it has cleared the folder. */
    tell_host(notice, TIME_TO_PACK + SHORT_NAP);
    stuck_folder_leave();
}

static bool is_to_be_left_running(const struct global_snapshot *global) {
    for (int rank = 0; rank < global->ranks; rank++)
        if (global_rank_state(global, rank) &&
            global->rank_states[rank].snapshot->outlives_deadlock)
            return true;
    return false;
}

static void judge(const struct watch_orders *orders, struct global_snapshot *global, uint64_t now) {
    uint64_t asked = confirmation.round;
    if (confirmation_advance(&confirmation, global, now)) {
        log_never_halt();
        report_deadlock(global);
        tell_job(is_to_be_left_running(global) ? FATE_LEFT_RUNNING : FATE_DEADLOCK,
                 host.ranks[host.own_node_rank]);
    } else if (confirmation_confirms_hang(&confirmation, global, now)) {
        say("rank %d has an error, and no rank has made progress for %d s, so the job is ended",
            first_with_error(global), orders->options->stall_time);
        tell_job(FATE_HANG, first_with_error(global));
    } else {
        if (confirmation.round != asked)
            stuck_folder_post((struct notice){.round = confirmation.round});
        node_state()->round = confirmation.round;
    }
}

struct host_state {
    bool is_in_rma;
    bool is_idle;
};

static struct host_state state_of_host(const struct global_snapshot *global) {
    struct host_state of_host = {.is_idle = true};
    for (int node_rank = 0; node_rank < host.node_size; node_rank++) {
        const struct state *state = global_rank_state(global, host.ranks[node_rank]);
        of_host.is_in_rma |= state && state->snapshot->is_in_rma;
        of_host.is_idle &= state && state->snapshot->is_idle;
    }
    return of_host;
}

/* Only a wait on a window or an error makes the folder, so a program with neither writes no file.
 */
static void confer(const struct watch_orders *orders, struct global_snapshot *global,
                   uint64_t now) {
    struct host_state of_host = state_of_host(global);
    struct host_wait wait = {.since_ns = own_node_rank()->stalled_ns,
                             .stall_time = orders->options->stall_time,
                             .earlier_visits = node_state()->folder_visits,
                             .is_idle = of_host.is_idle,
                             .is_urgent = confirmation.stall_ids || node_state()->round};
    if (!folder_visit_is_due(&schedule, &wait, now))
        return;
    bool is_hung = of_host.is_idle && first_with_error(global) >= 0;
    bool has_company = stuck_folder_submit(global, of_host.is_in_rma || is_hung);
    if (has_company && !stuck_folder_claim()) {
        relay(stuck_folder_notice());
        return;
    }
    stuck_folder_gather(global, SIZE_MAX);
    judge(orders, global, now);
}

void act_for_host(const struct watch_orders *orders, uint64_t now) {
    struct global_snapshot global;
    if (!global_snapshot_init(&global, orders->ranks))
        return;
    snapshot_slot_gather(&global);
    if (host.is_whole_job)
        judge(orders, &global, now);
    else
        confer(orders, &global, now);
    if (!node_state()->fate && !confirmation.stall_ids && !node_state()->round &&
        stalls_are_due(&global, orders->options->stall_time, now)) {
        stuck_folder_gather(&global, HOSTS_TOLD_OF);
        print_stalls(&global, now);
    }
    global_snapshot_destroy(&global);
}
