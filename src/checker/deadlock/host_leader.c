#include "checker/deadlock/host_leader.h"

#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/deadlock.h"
#include "checker/deadlock/folder_schedule.h"
#include "checker/deadlock/snapshot_slot.h"
#include "checker/deadlock/stall_report.h"
#include "checker/deadlock/stuck_folder.h"
#include "os/stderr.h"
#include "report/log.h"
#include "transport/node_state.h"

#define SHORT_NAP (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so all ranks get time to write, and then go at once.
 */
#define TIME_TO_PACK (2 * TICK + 100 * MILLISECOND)
#define PATIENCE_WITH_HOSTS (4 * TICK)

/* Files read for a message. If every host read all, the total would grow with their square. */
enum { HOSTS_TOLD_OF = 8 };

static struct inquiry inquiry;
static struct folder_schedule schedule;

void stand_down(void) {
    stuck_folder_leave();
    if (inquiry.question || schedule.next_ns)
        board->question = 0;
    inquiry_drop(&inquiry);
    board->folder_visits += schedule.next_ns != 0;
    schedule = (struct folder_schedule){0};
}

static void tell_host(struct notice notice, uint64_t time_to_pack) {
    board->question = 0;
    board->reporter = notice.reporter;
    board->fate = notice.fate;
    if (notice.fate != FATE_LEFT_RUNNING)
        board->ends_at_ns = now_ns() + time_to_pack;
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
    inquiry_drop(&inquiry);
    board->question = notice.question;
    if (!notice.fate)
        return;
    /* Later than the judge, which must not be killed before it has cleared the folder. */
    tell_host(notice, TIME_TO_PACK + SHORT_NAP);
    stuck_folder_leave();
}

static bool is_to_be_left_running(const struct scene *scene) {
    for (int rank = 0; rank < scene->ranks; rank++)
        if (scene_actor(scene, rank) && scene->actors[rank].snapshot->outlives_deadlock)
            return true;
    return false;
}

static void judge(const struct watch_orders *orders, struct scene *scene, uint64_t now) {
    uint64_t asked = inquiry.question;
    if (inquiry_advance(&inquiry, scene, now)) {
        log_never_halt();
        report_deadlock(scene);
        tell_job(is_to_be_left_running(scene) ? FATE_LEFT_RUNNING : FATE_DEADLOCK,
                 host.ranks[host.own_seat]);
    } else if (inquiry_confirms_hang(&inquiry, scene, now)) {
        say("rank %d has an error, and no rank has made progress for %d s, so the job is ended",
            first_with_error(scene), orders->options->stall_time);
        tell_job(FATE_HANG, first_with_error(scene));
    } else {
        if (inquiry.question != asked)
            stuck_folder_post((struct notice){.question = inquiry.question});
        board->question = inquiry.question;
    }
}

struct host_state {
    bool is_in_rma;
    bool is_idle;
};

static struct host_state state_of_host(const struct scene *scene) {
    struct host_state state = {.is_idle = true};
    for (int seat = 0; seat < host.seats; seat++) {
        const struct actor *actor = scene_actor(scene, host.ranks[seat]);
        state.is_in_rma |= actor && actor->snapshot->is_in_rma;
        state.is_idle &= actor && actor->snapshot->is_idle;
    }
    return state;
}

/* Only a wait on a window or an error makes the folder, so a program with neither writes no file.
 */
static void confer(const struct watch_orders *orders, struct scene *scene, uint64_t now) {
    struct host_state state = state_of_host(scene);
    struct host_wait wait = {.since_ns = own_seat()->stalled_ns,
                             .stall_time = orders->options->stall_time,
                             .earlier_visits = board->folder_visits,
                             .is_idle = state.is_idle,
                             .is_urgent = inquiry.spells || board->question};
    if (!folder_visit_is_due(&schedule, &wait, now))
        return;
    bool is_hung = state.is_idle && first_with_error(scene) >= 0;
    bool has_company = stuck_folder_submit(scene, state.is_in_rma || is_hung);
    if (has_company && !stuck_folder_claim()) {
        relay(stuck_folder_notice());
        return;
    }
    stuck_folder_gather(scene, SIZE_MAX);
    judge(orders, scene, now);
}

void act_for_host(const struct watch_orders *orders, uint64_t now) {
    struct scene scene;
    if (!scene_init(&scene, orders->ranks))
        return;
    desk_gather(&scene);
    if (host.is_whole_job)
        judge(orders, &scene, now);
    else
        confer(orders, &scene, now);
    if (!board->fate && !inquiry.spells && !board->question &&
        stalls_are_due(&scene, orders->options->stall_time, now)) {
        stuck_folder_gather(&scene, HOSTS_TOLD_OF);
        print_stalls(&scene, now);
    }
    scene_destroy(&scene);
}
