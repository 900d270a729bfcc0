/* Waits and tests. They end a request's record, and tell which message a wildcard receive got. */
#include "checker/epochs/threads.h"
#include "mpi/job.h"
#include "state/activity.h"
#include "state/open_requests.h"
#include "state/requests.h"
#include "state/traffic.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>

enum { FEW = 32 };

struct pending {
    MPI_Request handle;
    uint64_t comm; /* 0 unless it is a wildcard receive that we can count */
    struct senders senders;
};

/* The requests as they were before the call, which takes away those that it completes. */
struct batch {
    int count;
    bool has_wildcards;
    struct pending *pending;
    MPI_Status *statuses;
    MPI_Status *many_statuses;
    struct pending few[FEW];
    MPI_Status few_statuses[FEW];
};

static NOINLINE void find_wildcards(struct batch *batch, bool ignores_statuses) {
    for (struct pending *each = batch->pending; each < batch->pending + batch->count; each++) {
        struct recollection known = request_recall((uintptr_t)each->handle);
        each->comm = known.dependency.kind == DEPENDENCY_WILDCARD && known.senders.stride
                         ? known.dependency.subject
                         : 0;
        each->senders = known.senders;
        batch->has_wildcards |= each->comm != 0;
    }
    if (!batch->has_wildcards || !ignores_statuses)
        return;
    if (batch->count > FEW)
        batch->many_statuses = malloc((size_t)batch->count * sizeof(MPI_Status));
    batch->has_wildcards = batch->count <= FEW || batch->many_statuses;
    if (batch->has_wildcards)
        batch->statuses = batch->count > FEW ? batch->many_statuses : batch->few_statuses;
}

/* Returns the statuses to give the library. */
INLINE MPI_Status *open_batch(struct batch *batch, int count, const MPI_Request *requests,
                              MPI_Status *statuses, bool ignores_statuses) {
    batch->pending =
        LIKELY(count <= FEW) ? batch->few : malloc((size_t)count * sizeof(struct pending));
    batch->count = batch->pending && requests ? count : 0;
    batch->has_wildcards = false;
    batch->statuses = statuses;
    batch->many_statuses = NULL;
    for (int i = 0; i < batch->count; i++)
        batch->pending[i].handle = requests[i];
    if (UNLIKELY(load_relaxed(traffic.loose_receives)))
        find_wildcards(batch, ignores_statuses);
    return batch->statuses;
}

static NOINLINE void count_wildcard(const struct pending *pending, const MPI_Status *status) {
    int peer = pending->senders.first + status->MPI_SOURCE * pending->senders.stride;
    if (!pending->comm || status->MPI_SOURCE < 0 || peer < 0 || peer >= traffic.ranks)
        return;
    traffic_count(INCOMING, pending->comm, peer, status->MPI_TAG);
    traffic_add_loose(-1);
}

INLINE void note_completed(MPI_Request handle, const MPI_Request *variable) {
    request_forget((uintptr_t)handle);
    if (UNLIKELY(load_relaxed(open_request_count)) && handle != MPI_REQUEST_NULL)
        open_requests_take((struct request_name){(uintptr_t)handle, variable}, NULL);
}

/* For a request that the call may have completed, with its status at `place`. */
INLINE void look_at(const struct batch *batch, const MPI_Request *requests, int index, int place) {
    if ((unsigned)index >= (unsigned)batch->count || requests[index] != MPI_REQUEST_NULL)
        return;
    note_completed(batch->pending[index].handle, &requests[index]);
    if (UNLIKELY(batch->has_wildcards))
        count_wildcard(&batch->pending[index], &batch->statuses[place]);
}

/* `indices` is NULL where each status stands beside its request. */
INLINE int close_batch(struct batch *batch, const MPI_Request *requests, const int *done,
                       const int *indices, int error) {
    if (UNLIKELY(error != MPI_SUCCESS)) {
        batch->has_wildcards = false;
        indices = NULL;
    }
    for (int i = 0; i < (indices ? *done : batch->count); i++)
        look_at(batch, requests, indices ? indices[i] : i, i);
    if (UNLIKELY(batch->pending != batch->few)) {
        free(batch->pending);
        free(batch->many_statuses);
    }
    return error;
}

static const int one = 1;

static NOINLINE void check_waiters(int count, const MPI_Request *requests, struct callsite wait) {
    for (int i = 0; requests && i < count; i++) {
        struct callsite other =
            open_requests_await((struct request_name){(uintptr_t)requests[i], &requests[i]}, wait);
        if (other.address)
            report_shared_request(wait, other);
    }
}

/* For a wait that ends only when all its requests have. */
INLINE void check_sole_waiter(int count, const MPI_Request *requests, enum call call) {
    if (UNLIKELY(load_relaxed(open_request_count)) && job.thread_multiple)
        check_waiters(count, requests, CALLSITE(call));
}

static NOINLINE int wait_attentively(MPI_Request *request, MPI_Status *status) {
    struct batch batch;
    status = open_batch(&batch, 1, request, status, status == MPI_STATUS_IGNORE);
    struct activity *activity =
        enter_call(IN_REQUEST, CALL_Wait, request ? (uintptr_t)*request : 0, 0);
    return close_batch(&batch, request, NULL, NULL,
                       activity_leave(activity, next_layer.Wait(request, status)));
}

int wrap_Wait(MPI_Request *request, MPI_Status *status) {
    check_sole_waiter(1, request, CALL_Wait);
    if (UNLIKELY(!request || load_relaxed(traffic.loose_receives)))
        return wait_attentively(request, status);
    MPI_Request handle = *request;
    struct activity *activity = enter_call(IN_REQUEST, CALL_Wait, (uintptr_t)handle, 0);
    int error = activity_leave(activity, next_layer.Wait(request, status));
    if (LIKELY(*request == MPI_REQUEST_NULL))
        note_completed(handle, request);
    return error;
}

int wrap_Test(MPI_Request *request, int *is_done, MPI_Status *status) {
    struct batch batch;
    status = open_batch(&batch, 1, request, status, status == MPI_STATUS_IGNORE);
    return close_batch(&batch, request, NULL, NULL, next_layer.Test(request, is_done, status));
}

int wrap_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    check_sole_waiter(count, requests, CALL_Waitall);
    struct batch batch;
    statuses = open_batch(&batch, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    struct activity *activity =
        enter_call(IN_ALL_REQUESTS, CALL_Waitall, (uintptr_t)requests, count);
    return close_batch(&batch, requests, NULL, NULL,
                       activity_leave(activity, next_layer.Waitall(count, requests, statuses)));
}

int wrap_Testall(int count, MPI_Request requests[], int *is_done, MPI_Status *statuses) {
    struct batch batch;
    statuses = open_batch(&batch, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    return close_batch(&batch, requests, NULL, NULL,
                       next_layer.Testall(count, requests, is_done, statuses));
}

int wrap_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    struct batch batch;
    status = open_batch(&batch, count, requests, status, status == MPI_STATUS_IGNORE);
    struct activity *activity =
        enter_call(IN_ANY_REQUEST, CALL_Waitany, (uintptr_t)requests, count);
    return close_batch(
        &batch, requests, &one, index,
        activity_leave(activity, next_layer.Waitany(count, requests, index, status)));
}

int wrap_Testany(int count, MPI_Request requests[], int *index, int *is_done, MPI_Status *status) {
    struct batch batch;
    status = open_batch(&batch, count, requests, status, status == MPI_STATUS_IGNORE);
    return close_batch(&batch, requests, &one, index,
                       next_layer.Testany(count, requests, index, is_done, status));
}

int wrap_Waitsome(int count, MPI_Request requests[], int *done, int indices[],
                  MPI_Status *statuses) {
    struct batch batch;
    statuses = open_batch(&batch, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    struct activity *activity =
        enter_call(IN_ANY_REQUEST, CALL_Waitsome, (uintptr_t)requests, count);
    return close_batch(
        &batch, requests, done, indices,
        activity_leave(activity, next_layer.Waitsome(count, requests, done, indices, statuses)));
}

int wrap_Testsome(int count, MPI_Request requests[], int *done, int indices[],
                  MPI_Status *statuses) {
    struct batch batch;
    statuses = open_batch(&batch, count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    return close_batch(&batch, requests, done, indices,
                       next_layer.Testsome(count, requests, done, indices, statuses));
}
