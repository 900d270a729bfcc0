/* Starting, cancelling and freeing requests. */
#include "state/requests.h"
#include "checker/lifetime/lifetime.h"
#include "mpi/job.h"
#include "state/envelopes.h"
#include "state/open_requests.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>

static struct handle_map persistent_dependencies;
static _Atomic long persistent_count;

int remember_persistent(int error, const MPI_Request *request, struct wait_dependency dependency) {
    if (error == MPI_SUCCESS)
        open_requests_note_other((uintptr_t)*request, request);
    if (error != MPI_SUCCESS || dependency.kind == DEPENDENCY_UNSEEN)
        return error;
    struct wait_dependency *kept = malloc(sizeof *kept);
    if (kept)
        *kept = dependency;
    if (kept && handle_map_insert(&persistent_dependencies, (uintptr_t)*request, kept)) {
        persistent_count++;
    } else {
        free(kept);
        traffic_doubt_all();
    }
    return error;
}

INLINE void count_start(MPI_Request request) {
    const struct wait_dependency *kept =
        handle_map_find(&persistent_dependencies, (uintptr_t)request);
    struct wait_dependency dependency =
        kept ? counted_for_later(*kept) : (struct wait_dependency){0};
    request_note((uintptr_t)request, &dependency);
}

/* Afterwards, because Open MPI may start a request under a new handle. */
INLINE int started(int error, int count, const MPI_Request *requests) {
    if (UNLIKELY(error != MPI_SUCCESS))
        traffic_doubt_all();
    for (int i = 0; error == MPI_SUCCESS && i < count; i++)
        count_start(requests[i]);
    return error;
}

static COLD void follow_new_handle(MPI_Request old, MPI_Request new) {
    struct wait_dependency *kept = handle_map_find(&persistent_dependencies, (uintptr_t)old);
    if (!kept)
        return;
    handle_map_remove(&persistent_dependencies, (uintptr_t)old, kept);
    persistent_count--;
    remember_persistent(MPI_SUCCESS, &new, *kept);
    free(kept);
}

int wrap_Start(MPI_Request *request) {
    MPI_Request before = request ? *request : MPI_REQUEST_NULL;
    int error = next_layer.Start(request);
    if (UNLIKELY(request && *request != before))
        follow_new_handle(before, *request);
    return request ? started(error, 1, request) : error;
}

int wrap_Startall(int count, MPI_Request requests[]) {
    enum { ON_STACK = 64 };
    MPI_Request few[ON_STACK];
    MPI_Request *before = count <= ON_STACK ? few : malloc((size_t)count * sizeof(MPI_Request));
    int kept = before && requests ? count : 0;
    for (int i = 0; i < kept; i++)
        before[i] = requests[i];
    if (!before)
        traffic_doubt_all();
    int error = next_layer.Startall(count, requests);
    for (int i = 0; i < kept; i++)
        if (UNLIKELY(requests[i] != before[i]))
            follow_new_handle(before[i], requests[i]);
    if (before != few)
        free(before);
    return started(error, kept, requests);
}

/* The handle that the library gives to every request that is complete from the start, if it has
 * one. */
static MPI_Request common_handle(void) {
    MPI_Request requests[2];
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        library.Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, job.self, &requests[i]);
    MPI_Request common = requests[0] == requests[1] ? requests[0] : MPI_REQUEST_NULL;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        library.Wait(&requests[i], MPI_STATUS_IGNORE);
    return common;
}

/* With that handle, a request in another variable may be a message's from before any of ours. */
static NOINLINE void check_abandoned(const MPI_Request *request, struct callsite call) {
    bool is_exact = false;
    struct callsite made =
        open_requests_take((struct request_name){(uintptr_t)*request, request}, &is_exact);
    if (made.address && (is_exact || *request != common_handle()))
        report_abandoned_request(call, made);
}

int wrap_Request_free(MPI_Request *request) {
    if (request && load_relaxed(open_request_count))
        check_abandoned(request, CALLSITE(CALL_Request_free));
    struct wait_dependency *kept =
        request && load_relaxed(persistent_count)
            ? handle_map_find(&persistent_dependencies, (uintptr_t)*request)
            : NULL;
    if (kept) {
        handle_map_remove(&persistent_dependencies, (uintptr_t)*request, kept);
        persistent_count--;
        free(kept);
    }
    if (request)
        request_forget((uintptr_t)*request);
    return next_layer.Request_free(request);
}

int wrap_Cancel(MPI_Request *request) {
    if (request && load_relaxed(open_request_count))
        check_abandoned(request, CALLSITE(CALL_Cancel));
    if (request) {
        struct recollection known = request_recall((uintptr_t)*request);
        if (!known.is_known)
            traffic_doubt_all();
        doubt(&known.dependency);
        request_note((uintptr_t)*request, &(struct wait_dependency){0});
    }
    return next_layer.Cancel(request);
}

int wrap_Request_get_status(MPI_Request request, int *is_done, MPI_Status *status) {
    return next_layer.Request_get_status(request, is_done, status);
}
