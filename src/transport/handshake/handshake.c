#include "transport/handshake/handshake.h"

#include "mpi/job.h"
#include "transport/handshake/presence.h"

#include <sched.h>

enum { PARENT, FIRST_CHILD, NEIGHBOURS = 3 };

/* Any tag will do: a roll is the first message between its two ranks. */
enum { TAG };

static void await(MPI_Request *request) {
    int done = 0;
    while (library.Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

static void send_roll(const struct roll *roll, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Isend(roll, sizeof *roll, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

/* Leaves `roll` as it is for MPI_PROC_NULL. */
static void receive_roll(struct roll *roll, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Irecv(roll, sizeof *roll, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

static bool is_present(int rank) {
    enum publication publication = presence_publication();
    return publication == NO_STORE ? job.options.all_ranks
                                   : publication == PUBLISHED && rank_is_present(rank);
}

struct roll roll_call(uint32_t settings) {
    int neighbours[NEIGHBOURS];
    int absent_rank = -1;
    for (int i = 0; i < NEIGHBOURS; i++) {
        long rank = i != PARENT ? 2L * job.rank + i : job.rank > 0 ? (job.rank - 1) / 2 : job.size;
        neighbours[i] = rank < job.size && is_present((int)rank) ? (int)rank : MPI_PROC_NULL;
        if (rank < job.size && neighbours[i] == MPI_PROC_NULL)
            absent_rank = (int)rank;
    }
    struct roll roll = {.all_present = absent_rank < 0,
                        .settings_of_all = settings,
                        .settings_of_any = settings,
                        .job = journal_new_id()};
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++) {
        struct roll subtree = roll;
        receive_roll(&subtree, neighbours[i]);
        roll.all_present &= subtree.all_present;
        roll.settings_of_all &= subtree.settings_of_all;
        roll.settings_of_any |= subtree.settings_of_any;
    }
    send_roll(&roll, neighbours[PARENT]);
    receive_roll(&roll, neighbours[PARENT]);
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        send_roll(&roll, neighbours[i]);
    presence_withdraw();
    roll.absent_rank = absent_rank;
    return roll;
}
