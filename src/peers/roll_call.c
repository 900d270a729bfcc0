#include "peers/roll_call.h"

#include "base/clock.h"
#include "model/job.h"

#include <sched.h>

/* Ranks leave MPI_Init together, but a larger job's connections take longer to make. */
#define PATIENCE (5 * SECOND)
#define PATIENCE_PER_RANK (20 * MILLISECOND)
#define LONGEST_PATIENCE (120 * SECOND)

enum { PARENT, FIRST_CHILD, NEIGHBOURS = 3 };

/* Each neighbour sends a greeting and then its roll: a child its subtree's, the parent the job's.
 * A rank that has greeted always sends the roll too, so that one can be awaited without a limit. */
static struct neighbour {
    int rank; /* negative if there is none */
    bool greeted;
    MPI_Request greeting;
    MPI_Request arrival;
    struct roll received;
    struct roll sent;
} neighbours[NEIGHBOURS];

static int tag;

/* The receives stay posted if we give up, so a latecomer's messages never reach the program. */
static void greet(struct neighbour *neighbour, long rank) {
    neighbour->rank = rank < job.size ? (int)rank : -1;
    neighbour->greeting = neighbour->arrival = MPI_REQUEST_NULL;
    if (neighbour->rank < 0)
        return;
    library.Irecv(NULL, 0, MPI_BYTE, neighbour->rank, tag, MPI_COMM_WORLD, &neighbour->greeting);
    library.Irecv(&neighbour->received, sizeof neighbour->received, MPI_BYTE, neighbour->rank, tag,
                  MPI_COMM_WORLD, &neighbour->arrival);
    send_and_forget(NULL, 0, neighbour->rank, tag, MPI_COMM_WORLD);
}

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

struct roll roll_call(uint32_t settings) {
    tag = library_highest_tag() - 1; /* Programs that want an unused tag take the highest. */
    greet(&neighbours[PARENT], job.rank > 0 ? (job.rank - 1) / 2 : -1);
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        greet(&neighbours[i], 2L * job.rank + i);

    uint64_t patience = PATIENCE + (uint64_t)job.size * PATIENCE_PER_RANK;
    uint64_t deadline = now_ns() + (patience < LONGEST_PATIENCE ? patience : LONGEST_PATIENCE);
    int absent_rank = -1;
    for (struct neighbour *each = neighbours; each < neighbours + NEIGHBOURS; each++) {
        each->greeted = each->rank >= 0 && await(&each->greeting, deadline);
        if (each->rank >= 0 && !each->greeted)
            absent_rank = each->rank;
    }

    struct roll roll = {.all_present = absent_rank < 0,
                        .settings_of_all = settings,
                        .settings_of_any = settings,
                        .job = journal_new_id()};
    for (struct neighbour *child = &neighbours[FIRST_CHILD]; child < neighbours + NEIGHBOURS;
         child++) {
        if (child->greeted && await(&child->arrival, UINT64_MAX)) {
            roll.all_present &= child->received.all_present;
            roll.settings_of_all &= child->received.settings_of_all;
            roll.settings_of_any |= child->received.settings_of_any;
        }
    }
    send_roll(&neighbours[PARENT], &roll);
    if (neighbours[PARENT].greeted && await(&neighbours[PARENT].arrival, UINT64_MAX))
        roll = neighbours[PARENT].received;
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        send_roll(&neighbours[i], &roll);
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
