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

static void send_roll(const struct handshake_result *outcome, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Isend(outcome, sizeof *outcome, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

/* Leaves `outcome` as it is for MPI_PROC_NULL. */
static void receive_roll(struct handshake_result *outcome, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Irecv(outcome, sizeof *outcome, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

static bool is_present(int rank) {
    enum publication publication = presence_publication();
    return publication == NO_STORE ? job.options.all_ranks
                                   : publication == PUBLISHED && rank_is_present(rank);
}

struct handshake_result handshake(uint32_t settings) {
    int neighbours[NEIGHBOURS];
    int absent_rank = -1;
    for (int i = 0; i < NEIGHBOURS; i++) {
        long rank = i != PARENT ? 2L * job.rank + i : job.rank > 0 ? (job.rank - 1) / 2 : job.size;
        neighbours[i] = rank < job.size && is_present((int)rank) ? (int)rank : MPI_PROC_NULL;
        if (rank < job.size && neighbours[i] == MPI_PROC_NULL)
            absent_rank = (int)rank;
    }
    struct handshake_result outcome = {.all_present = absent_rank < 0,
                                       .settings_of_all = settings,
                                       .settings_of_any = settings,
                                       .job = journal_new_id()};
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++) {
        struct handshake_result subtree = outcome;
        receive_roll(&subtree, neighbours[i]);
        outcome.all_present &= subtree.all_present;
        outcome.settings_of_all &= subtree.settings_of_all;
        outcome.settings_of_any |= subtree.settings_of_any;
    }
    send_roll(&outcome, neighbours[PARENT]);
    receive_roll(&outcome, neighbours[PARENT]);
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        send_roll(&outcome, neighbours[i]);
    presence_withdraw();
    outcome.absent_rank = absent_rank;
    return outcome;
}
