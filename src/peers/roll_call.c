#include "peers/roll_call.h"

#include "base/clock.h"
#include "model/job.h"
#include "peers/presence.h"

#include <sched.h>

/* For greetings. Ranks leave MPI_Init together, but a larger job's connections take longer to make.
 */
#define PATIENCE (5 * SECOND)
#define PATIENCE_PER_RANK (20 * MILLISECOND)
#define LONGEST_PATIENCE (120 * SECOND)

enum { PARENT, FIRST_CHILD, NEIGHBOURS = 3 };

/* Each neighbour sends its roll: a child its subtree's, the parent the job's. One that is present
 * always does, so its roll is awaited without a limit. */
static struct neighbour {
    int rank; /* negative if there is none, or it is known to be absent */
    bool is_present;
    MPI_Request greeting;
    MPI_Request arrival;
    struct roll received;
    struct roll sent;
} neighbours[NEIGHBOURS];

static int tag;

static bool await(MPI_Request *request, uint64_t deadline) {
    int done = 0;
    while (library.Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
           now_ns() < deadline)
        sched_yield();
    return done;
}

static void send_roll(struct neighbour *neighbour, const struct roll *roll) {
    neighbour->sent = *roll;
    if (neighbour->rank >= 0)
        send_and_forget(&neighbour->sent, sizeof *roll, neighbour->rank, tag, MPI_COMM_WORLD);
}

static void expect_roll(struct neighbour *neighbour) {
    library.Irecv(&neighbour->received, sizeof neighbour->received, MPI_BYTE, neighbour->rank, tag,
                  MPI_COMM_WORLD, &neighbour->arrival);
}

/* These two return a neighbour that is absent, or -1. */
static int look_up_neighbours(void) {
    int absent_rank = -1;
    for (struct neighbour *each = neighbours; each < neighbours + NEIGHBOURS; each++) {
        if (each->rank < 0)
            continue;
        each->is_present = presence_publication() == PUBLISHED && rank_is_present(each->rank);
        if (each->is_present) {
            expect_roll(each);
        } else {
            absent_rank = each->rank;
            each->rank = -1;
        }
    }
    return absent_rank;
}

/* The receives stay posted if we give up, so a latecomer's messages never reach the program. */
static int greet_neighbours(void) {
    for (struct neighbour *each = neighbours; each < neighbours + NEIGHBOURS; each++) {
        if (each->rank < 0)
            continue;
        library.Irecv(NULL, 0, MPI_BYTE, each->rank, tag, MPI_COMM_WORLD, &each->greeting);
        expect_roll(each);
        send_and_forget(NULL, 0, each->rank, tag, MPI_COMM_WORLD);
    }
    uint64_t patience = PATIENCE + (uint64_t)job.size * PATIENCE_PER_RANK;
    uint64_t deadline = now_ns() + (patience < LONGEST_PATIENCE ? patience : LONGEST_PATIENCE);
    int absent_rank = -1;
    for (struct neighbour *each = neighbours; each < neighbours + NEIGHBOURS; each++) {
        each->is_present = each->rank >= 0 && await(&each->greeting, deadline);
        if (each->rank >= 0 && !each->is_present)
            absent_rank = each->rank;
    }
    return absent_rank;
}

struct roll roll_call(uint32_t settings) {
    tag = library_highest_tag() - 1; /* Programs that want an unused tag take the highest. */
    for (int i = 0; i < NEIGHBOURS; i++) {
        long rank = i != PARENT ? 2L * job.rank + i : job.rank > 0 ? (job.rank - 1) / 2 : -1;
        neighbours[i] =
            (struct neighbour){rank < job.size ? (int)rank : -1, .greeting = MPI_REQUEST_NULL,
                               .arrival = MPI_REQUEST_NULL};
    }
    int absent_rank =
        presence_publication() == NO_STORE ? greet_neighbours() : look_up_neighbours();
    struct roll roll = {.all_present = absent_rank < 0,
                        .settings_of_all = settings,
                        .settings_of_any = settings,
                        .job = journal_new_id()};
    for (struct neighbour *child = &neighbours[FIRST_CHILD]; child < neighbours + NEIGHBOURS;
         child++) {
        if (child->is_present && await(&child->arrival, UINT64_MAX)) {
            roll.all_present &= child->received.all_present;
            roll.settings_of_all &= child->received.settings_of_all;
            roll.settings_of_any |= child->received.settings_of_any;
        }
    }
    send_roll(&neighbours[PARENT], &roll);
    if (neighbours[PARENT].is_present && await(&neighbours[PARENT].arrival, UINT64_MAX))
        roll = neighbours[PARENT].received;
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        send_roll(&neighbours[i], &roll);
    presence_withdraw();
    roll.absent_rank = absent_rank;
    return roll;
}

static void withdraw(MPI_Request *request) {
    if (*request == MPI_REQUEST_NULL)
        return;
    library.Cancel(request);
    library.Wait(request, MPI_STATUS_IGNORE);
}

void roll_call_end(void) {
    for (int i = 0; i < NEIGHBOURS; i++) {
        withdraw(&neighbours[i].greeting);
        withdraw(&neighbours[i].arrival);
    }
}
