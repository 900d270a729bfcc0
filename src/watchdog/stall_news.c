#include "watchdog/stall_news.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "checker/wait_wording.h"
#include "peers/board.h"
#include "report/waiting.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* A program that often waits, and always goes on, should not keep a file system busy. */
#define FIRST_FILING_DELAY SECOND
#define LONGEST_FILING_DELAY (30 * SECOND)

static struct party_list list;
static uint64_t filing_delay = FIRST_FILING_DELAY;
static bool is_on_file;

void keep_on_file(const struct snapshot *snapshot, int ranks, bool is_new, uint64_t now) {
    struct scene scene;
    if (!board->has_seen_rma || now - snapshot->since_ns < filing_delay ||
        (is_on_file && !is_new) || !scene_init(&scene, ranks))
        return;
    scene_add(&scene, snapshot);
    list.count = 0;
    if (scene_actor(&scene, snapshot->rank))
        list_actor(&list, "wait", &scene, scene_actor(&scene, snapshot->rank));
    waiting_record(list.parties, list.count);
    scene_destroy(&scene);
    is_on_file = true;
}

void take_off_file(void) {
    if (!is_on_file)
        return;
    waiting_withdraw();
    filing_delay = smaller(filing_delay + filing_delay / 2, LONGEST_FILING_DELAY);
    is_on_file = false;
}

static uint64_t longest_wait(const struct scene *scene, uint64_t now) {
    uint64_t longest = 0;
    for (int seat = 0; seat < host.seats; seat++) {
        const struct actor *actor = scene_actor(scene, host.ranks[seat]);
        if (actor && actor_wait(actor, 0) && actor->snapshot->since_ns < now)
            longest = larger(longest, now - actor->snapshot->since_ns);
    }
    return longest;
}

/* Each time it takes twice as long, so that a slow program's output is not drowned. */
bool stalls_are_due(const struct scene *scene, int stall_time, uint64_t now) {
    return stall_time > 0 && board->has_seen_rma &&
           longest_wait(scene, now) >=
               larger((uint64_t)stall_time * SECOND, 2 * board->told_wait_ns);
}

void print_stalls(const struct scene *scene, uint64_t now) {
    int waiting = 0;
    list.count = 0;
    for (int seat = 0; seat < host.seats; seat++) {
        const struct actor *actor = scene_actor(scene, host.ranks[seat]);
        waiting += actor && actor_wait(actor, 0);
        if (actor)
            list_actor(&list, "wait", scene, actor);
    }
    board->told_wait_ns = longest_wait(scene, now);
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    char headline[256];
    snprintf(headline, sizeof headline,
             "%d of the %d ranks on %s %s waited for up to %" PRIu64
             " s%s. No deadlock is proven, so the job goes on.",
             waiting, host.seats, name, waiting == 1 ? "has" : "have", board->told_wait_ns / SECOND,
             list.count == MAX_PARTIES ? "; these are the first" : "");
    waiting_print(headline, list.parties, list.count);
}
