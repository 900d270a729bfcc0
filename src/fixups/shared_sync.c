/* The library knows nothing of direct loads and stores, and may return from a fence, a start or a
 * lock before the access is granted. These wait, for the ranks of this host, until it is. */
#include "fixups/shared_window.h"

#include "model/locks.h"

enum { POST_TAG = 1 };

int shared_fence(struct shared_window *shared, int assertion) {
    atomic_thread_fence(memory_order_seq_cst);
    int error = onward.Win_fence(assertion, shared->handle);
    if (error == MPI_SUCCESS)
        error = library.Barrier(shared->host);
    atomic_thread_fence(memory_order_seq_cst);
    return error;
}

int shared_post(struct shared_window *shared, const struct members *origins) {
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < origins->count; i++) {
        int origin = shared->segments[origins->ranks[i]].host_rank;
        MPI_Request request;
        if (origin >= 0 && library.Isend(NULL, 0, MPI_BYTE, origin, POST_TAG, shared->host,
                                         &request) == MPI_SUCCESS)
            library.Request_free(&request);
    }
    return MPI_SUCCESS;
}

int shared_start(struct shared_window *shared, const struct members *targets) {
    for (int i = 0; i < targets->count; i++) {
        int target = shared->segments[targets->ranks[i]].host_rank;
        if (target >= 0)
            library.Recv(NULL, 0, MPI_BYTE, target, POST_TAG, shared->host, MPI_STATUS_IGNORE);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}

/* A get cannot complete before the lock is granted. */
int shared_await_lock(struct shared_window *shared, int target) {
    int error = MPI_SUCCESS;
    int last = target == ALL_TARGETS ? shared->size - 1 : target;
    for (int rank = target == ALL_TARGETS ? 0 : target; rank <= last && !error; rank++) {
        char byte = 0;
        if (!shared->segments[rank].base || rank == shared->rank)
            continue;
        error = library.Get(&byte, 1, MPI_BYTE, rank, 0, 1, MPI_BYTE, shared->handle);
        if (error == MPI_SUCCESS)
            error = library.Win_flush(rank, shared->handle);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return error;
}
