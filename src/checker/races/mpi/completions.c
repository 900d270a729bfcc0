/* Waits and tests. */
#include "checker/races/mpi/requests.h"
#include "util/arithmetic.h"

#include <stdlib.h>

enum { FEW = 16 };

/* The requests as they were before the call. */
struct batch {
    uint64_t so_far;
    int count;
    MPI_Request *handles;
    MPI_Status *statuses;
    void *many;
    MPI_Request few_handles[FEW];
    MPI_Status few_statuses[FEW];
};

/* Returns the statuses to give the library. */
static MPI_Status *open_batch(struct batch *batch, int count, const MPI_Request *requests,
                              MPI_Status *statuses, bool ignores_statuses) {
    batch->so_far = requests && count > 0 ? requests_so_far() : 0;
    batch->many = NULL;
    if (!batch->so_far)
        return statuses;
    batch->count = count;
    batch->statuses = batch->few_statuses;
    batch->handles = batch->few_handles;
    if (count > FEW) {
        size_t room = round_up((size_t)count * sizeof(MPI_Status), sizeof(void *));
        batch->statuses = batch->many = malloc(room + (size_t)count * sizeof(MPI_Request));
        if (!batch->many) {
            batch->so_far = 0;
            assume_order();
            return statuses;
        }
        batch->handles = (void *)((char *)batch->many + room);
    }
    memcpy(batch->handles, requests, (size_t)count * sizeof(MPI_Request));
    if (thread_states.is_threaded)
        requests_claim(requests, count);
    if (!ignores_statuses)
        batch->statuses = statuses;
    return batch->statuses;
}

/* `done` of them have completed: those in `indices`, or else the first. After a failure, those
 * whose handles are gone. */
static NOINLINE void close_batch(struct batch *batch, const MPI_Request *requests, int done,
                                 const int *indices, int error, struct callsite call) {
    bool has_failed = error != MPI_SUCCESS;
    for (int i = 0; i < (has_failed ? batch->count : done); i++) {
        int index = indices && !has_failed ? indices[i] : i;
        if ((unsigned)index < (unsigned)batch->count &&
            (!has_failed || requests[index] == MPI_REQUEST_NULL))
            request_completed(&(struct completion){batch->handles[index], &requests[index],
                                                   has_failed ? NULL : &batch->statuses[i],
                                                   batch->so_far, call});
    }
    if (thread_states.is_threaded && (indices || done < batch->count))
        requests_unclaim(requests, batch->count);
    free(batch->many);
}

#define COMPLETES(name, parameters, arguments, count, requests, statuses, ignored, done, indices)  \
    int racing_##name parameters {                                                                 \
        RACING_OR(wrap_##name arguments);                                                          \
        struct batch batch;                                                                        \
        (statuses) = open_batch(&batch, count, requests, statuses, (statuses) == (ignored));       \
        int error = wrap_##name arguments;                                                         \
        if (batch.so_far)                                                                          \
            close_batch(&batch, requests, error ? 0 : (done), indices, error,                      \
                        CALLSITE(CALL_##name));                                                    \
        return error;                                                                              \
    }

/* clang-format off */
COMPLETES(Wait, (MPI_Request *request, MPI_Status *status), (request, status),
          1, request, status, MPI_STATUS_IGNORE, 1, NULL)
COMPLETES(Test, (MPI_Request *request, int *is_done, MPI_Status *status), (request, is_done, status),
          1, request, status, MPI_STATUS_IGNORE, *is_done != 0, NULL)
COMPLETES(Waitall, (int count, MPI_Request all[], MPI_Status *statuses), (count, all, statuses),
          count, all, statuses, MPI_STATUSES_IGNORE, count, NULL)
COMPLETES(Testall, (int count, MPI_Request all[], int *is_done, MPI_Status *statuses),
          (count, all, is_done, statuses),
          count, all, statuses, MPI_STATUSES_IGNORE, *is_done ? count : 0, NULL)
COMPLETES(Waitany, (int count, MPI_Request all[], int *index, MPI_Status *status),
          (count, all, index, status),
          count, all, status, MPI_STATUS_IGNORE, 1, index)
COMPLETES(Testany, (int count, MPI_Request all[], int *index, int *is_done, MPI_Status *status),
          (count, all, index, is_done, status),
          count, all, status, MPI_STATUS_IGNORE, *is_done != 0, index)
COMPLETES(Waitsome, (int count, MPI_Request all[], int *done, int indices[], MPI_Status *statuses),
          (count, all, done, indices, statuses),
          count, all, statuses, MPI_STATUSES_IGNORE, *done, indices)
COMPLETES(Testsome, (int count, MPI_Request all[], int *done, int indices[], MPI_Status *statuses),
          (count, all, done, indices, statuses),
          count, all, statuses, MPI_STATUSES_IGNORE, *done, indices)
/* clang-format on */

int racing_Request_get_status(MPI_Request request, int *is_done, MPI_Status *status) {
    RACING_OR(next_layer.Request_get_status(request, is_done, status));
    struct batch batch;
    status = open_batch(&batch, 1, &request, status, status == MPI_STATUS_IGNORE);
    int error = next_layer.Request_get_status(request, is_done, status);
    if (batch.so_far)
        close_batch(&batch, &request, !error && *is_done, NULL, error,
                    CALLSITE(CALL_Request_get_status));
    return error;
}
