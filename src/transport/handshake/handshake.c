#include "transport/handshake/handshake.h"

#include "mpi/job.h"
#include "transport/handshake/pmi_store.h"
#include "transport/handshake/pmix_store.h"

#include <errno.h>
#include <sched.h>

enum { PARENT, FIRST_CHILD, NEIGHBOURS = 3 };

/* Any tag will do: the handshake is the first message between its two ranks. */
enum { TAG };

static atomic_flag is_starting = ATOMIC_FLAG_INIT;
static enum publication by_pmi;
static enum publication by_pmix;

bool handshake_before_init(void) {
    if (atomic_flag_test_and_set(&is_starting))
        return false;
    int saved_errno = errno;
    pmi_store_begin();
    pmix_store_begin();
    errno = saved_errno;
    return true;
}

void handshake_after_init(bool has_begun) {
    if (!has_begun)
        return;
    int saved_errno = errno;
    by_pmi = pmi_store_end();
    by_pmix = pmix_store_end();
    errno = saved_errno;
    atomic_flag_clear(&is_starting);
}

static void await(MPI_Request *request) {
    int done = 0;
    while (library.Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

static void send_result(const struct handshake_result *outcome, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Isend(outcome, sizeof *outcome, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

/* Leaves `outcome` as it is for MPI_PROC_NULL. */
static void receive_result(struct handshake_result *outcome, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    library.Irecv(outcome, sizeof *outcome, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

static bool is_present(int rank) {
    if (by_pmix != NO_STORE)
        return by_pmix == PUBLISHED && pmix_store_has(rank);
    return by_pmi == NO_STORE ? job.options.all_ranks : by_pmi == PUBLISHED && pmi_store_has(rank);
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
        receive_result(&subtree, neighbours[i]);
        outcome.all_present &= subtree.all_present;
        outcome.settings_of_all &= subtree.settings_of_all;
        outcome.settings_of_any |= subtree.settings_of_any;
    }
    send_result(&outcome, neighbours[PARENT]);
    receive_result(&outcome, neighbours[PARENT]);
    for (int i = FIRST_CHILD; i < NEIGHBOURS; i++)
        send_result(&outcome, neighbours[i]);
    pmi_store_release();
    outcome.absent_rank = absent_rank;
    outcome.publication = by_pmix != NO_STORE ? by_pmix : by_pmi;
    return outcome;
}
