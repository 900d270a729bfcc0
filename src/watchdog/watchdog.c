#include "watchdog/watchdog.h"

#include "base/hydra.h"
#include "base/message.h"
#include "base/thread.h"
#include "checker/deadlock.h"
#include "peers/board.h"
#include "peers/desk.h"
#include "peers/stuck_folder.h"
#include "report/log.h"
#include "report/waiting.h"
#include "watchdog/capture.h"
#include "watchdog/inquiry.h"
#include "watchdog/stall_news.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TICK (250 * MILLISECOND)
#define HOLDERS_PAUSE (4 * TICK)
#define SHORT_NAP (20 * MILLISECOND)
/* A launcher kills the job at the first exit, so all ranks get time to write, and then go at once.
 */
#define TIME_TO_PACK (2 * TICK + 100 * MILLISECOND)
#define PATIENCE_WITH_HOSTS (4 * TICK)

static struct watch_orders orders;
static pthread_t thread;
static bool is_running;
static _Atomic uint32_t is_dismissed;

static struct snapshot *snapshot; /* NULL unless this rank has one on the board */
static struct occasion published;
static struct inquiry inquiry;

static void sleep_until(uint64_t time) {
    struct timespec until = timespec_of(time);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
        continue;
}

static _Noreturn void end_process(bool has_reported) {
    waiting_withdraw();
    orders.last_words(has_reported ? "the job was ended in a deadlock" : NULL);
    sleep_until(board->ends_at_ns);
    hydra_abort(orders.status);
    _exit(orders.status);
}

static _Noreturn void end_job(void) {
    stuck_folder_post((struct notice){.ends_job = true});
    /* Each host takes its file away when it has heard. */
    for (uint64_t limit = now_ns() + PATIENCE_WITH_HOSTS;
         !host.is_whole_job && stuck_folder_company().has_others && now_ns() < limit;)
        sleep_until(now_ns() + SHORT_NAP);
    stuck_folder_remove();
    board->ends_at_ns = now_ns() + TIME_TO_PACK;
    end_process(true);
}

static void stand_down(void) {
    stuck_folder_leave();
    if (inquiry.question)
        board->question = 0;
    inquiry_drop(&inquiry);
}

static void relay(struct notice notice) {
    inquiry_drop(&inquiry);
    board->question = notice.question;
    if (!notice.ends_job)
        return;
    /* Later than the judge, which must not be killed before it has cleared the folder. */
    board->ends_at_ns = now_ns() + TIME_TO_PACK + SHORT_NAP;
    stuck_folder_leave();
    end_process(false);
}

static void judge(struct scene *scene, uint64_t now) {
    uint64_t asked = inquiry.question;
    if (inquiry_advance(&inquiry, scene, now)) {
        log_never_halt();
        report_deadlock(scene);
        end_job();
    }
    if (inquiry.question && inquiry.question != asked)
        stuck_folder_post((struct notice){.question = inquiry.question});
    board->question = inquiry.question;
}

static bool is_any_in_rma(const struct scene *scene) {
    for (int seat = 0; seat < host.seats; seat++) {
        const struct actor *actor = scene_actor(scene, host.ranks[seat]);
        if (actor && actor->snapshot->is_in_rma)
            return true;
    }
    return false;
}

/* Only a wait on a window makes the folder, so a program with none never writes a file. */
static void act_for_host(uint64_t now) {
    struct scene scene;
    if (!scene_init(&scene, orders.ranks))
        return;
    desk_gather(&scene);
    bool confers = !host.is_whole_job && stuck_folder_submit(&scene, is_any_in_rma(&scene));
    struct notice notice = confers ? stuck_folder_notice() : (struct notice){0};
    bool judges = !notice.ends_job && !(confers && stuck_folder_company().has_elders);
    bool tells = stalls_are_due(&scene, orders.stall_time, now);
    if (confers && (judges || tells))
        stuck_folder_gather(&scene);
    if (judges)
        judge(&scene, now);
    else
        relay(notice);
    if (tells && !inquiry.spells)
        print_stalls(&scene, now);
    scene_destroy(&scene);
}

static void withdraw(void) {
    if (!snapshot)
        return;
    desk_withdraw();
    take_off_file();
    stand_down();
    free(snapshot);
    snapshot = NULL;
}

/* Returns whether the snapshot is a new one. */
static bool look_at_threads(uint64_t now, bool is_questioned) {
    struct activity *activities = activities_lock();
    struct stillness stillness = observe(activities, orders.threads, now);
    bool has_moved = !snapshot || stillness.stalls != published.stillness.stalls ||
                     stillness.spell != published.stillness.spell;
    bool wants_callers = is_questioned && stillness.spell && !has_moved;
    bool is_new = has_moved || (wants_callers && !published.with_callers);
    /* A rank that is not waiting may hold the lock that another one is waiting for. */
    bool is_needed = stillness.since_ns || now < board->lock_wanted_ns + HOLDERS_PAUSE;
    is_new = is_needed && (is_new || (!stillness.since_ns && now - published.now >= HOLDERS_PAUSE));
    if (is_new && !snapshot)
        snapshot = malloc(SNAPSHOT_ROOM);
    if (is_new)
        published = (struct occasion){stillness, orders.requests, now, wants_callers};
    if (is_new && snapshot)
        capture(snapshot, SNAPSHOT_ROOM, activities, &published);
    activities_unlock();
    if (!is_needed || (is_new && snapshot && !desk_publish(snapshot)))
        withdraw();
    return is_new;
}

static void tick(void) {
    uint64_t now = now_ns();
    uint64_t question = board->question;
    bool is_new = look_at_threads(now, question != 0);
    if (!snapshot)
        return;
    if (snapshot->wants_lock)
        board->lock_wanted_ns = now;
    /* A new one may be of a thread that was just waking. */
    if (!is_new)
        desk_answer(question);
    keep_on_file(snapshot, orders.ranks, is_new, now);
    if (snapshot->since_ns && desk_is_first())
        act_for_host(now);
    else
        stand_down();
}

static void *watch(void *unused) {
    const struct timespec pause = timespec_of(TICK);
    for (;;) {
        syscall(SYS_futex, &is_dismissed, FUTEX_WAIT_PRIVATE, 0, &pause, NULL, 0);
        if (board->ends_at_ns)
            end_process(false);
        if (is_dismissed)
            break;
        tick();
    }
    withdraw();
    return unused;
}

bool watchdog_start(const struct watch_orders *given) {
    orders = *given;
    if (!host.is_whole_job)
        stuck_folder_choose(orders.out, orders.job_id, host.ranks[host.own_seat]);
    is_running = start_own_thread(&thread, watch);
    return is_running;
}

void watchdog_stop(void) {
    if (!is_running)
        return;
    is_dismissed = true;
    syscall(SYS_futex, &is_dismissed, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_join(thread, NULL);
    is_running = false;
}
