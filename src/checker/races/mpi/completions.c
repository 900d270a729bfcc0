#include "checker/races/mpi/completions.h"

#include "checker/observer.h"
#include "checker/races/mpi/requests.h"
#include "util/arithmetic.h"

/* How many of `count` requests a call that has succeeded has completed. */
static int completed_by(const struct call_context *call, int count) {
    if (HAS_ROLE(call, flag) && !*ARGUMENT_OF(call, int *, flag))
        return 0;
    return HAS_ROLE(call, indices) ? index_count_of(call) : count;
}

/* The completed requests are those in `indices`, or else the first. After a failure they are those
 * whose handles are gone. */
static void after_completion(const struct call_context *call, const struct request_batch *batch,
                             const MPI_Request *requests, uint64_t so_far, int error) {
    const bool has_failed = error != MPI_SUCCESS;
    const int *indices = has_failed ? NULL : ARGUMENT_OR(call, int *, indices, NULL);
    const MPI_Status *statuses = ARGUMENT_OF(call, MPI_Status *, status);
    const int listed = has_failed ? batch->count : completed_by(call, batch->count);
    const struct callsite site = site_of(call);
    for (int i = 0; i < listed; i++) {
        int index = indices ? indices[i] : i;
        if ((unsigned)index < (unsigned)batch->count &&
            (!has_failed || requests[index] == MPI_REQUEST_NULL) &&
            batch->saved[index].handle != MPI_REQUEST_NULL)
            request_completed(
                (struct request_name){(uintptr_t)batch->saved[index].handle, &requests[index]},
                has_failed ? NULL : &statuses[i], so_far, site);
    }
    if (thread_states.is_threaded && (has_failed || indices || listed < batch->count))
        requests_unclaim(requests, batch->count);
}

static NOINLINE int follow_completion(struct call_context *call, const MPI_Request *requests,
                                      int count, uint64_t so_far) {
    struct request_batch batch;
    request_batch_save(&batch, requests, count);
    bool has_memory = batch.count && request_batch_supply_statuses(&batch, call);
    if (!has_memory)
        assume_order();
    else if (thread_states.is_threaded)
        requests_claim(requests, count);
    int error = call_proceed(call);
    if (has_memory)
        after_completion(call, &batch, requests, so_far, error);
    request_batch_release(&batch);
    return error;
}

int observe_completion(struct call_context *call) {
    const uint64_t so_far = requests_so_far();
    if (so_far && HAS_ROLE(call, handle))
        return follow_completion(call, &(MPI_Request){ARGUMENT_OF(call, MPI_Request, handle)}, 1,
                                 so_far);
    if (!so_far || request_count_of(call) <= 0)
        return call_proceed(call);
    return follow_completion(call, ARGUMENT_OF(call, MPI_Request *, requests),
                             request_count_of(call), so_far);
}
