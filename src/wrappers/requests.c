/* Starting, cancelling and freeing requests. */
#include "checker/lifetime/lifetime.h"
#include "state/envelopes.h"
#include "state/request_arguments.h"
#include "wrappers/wrappers.h"

/* After the call, because Open MPI may start a request under a new handle. `persistent` is NULL for
 * a collective or partitioned request. */
INLINE void count_start(struct persistent_request *persistent, uintptr_t handle, int error) {
    if (persistent && UNLIKELY(persistent->handle != handle) &&
        !persistent_request_move(persistent, handle))
        traffic.doubted = true;
    struct wait_dependency dependency = {0};
    if (UNLIKELY(error != MPI_SUCCESS))
        return;
    if (LIKELY(persistent))
        dependency = counted_for_later(persistent->dependency);
    request_note(handle, &dependency);
}

INLINE int start(struct call_context *call) {
    const MPI_Request *requests = ARGUMENT_OF(call, MPI_Request *, requests);
    int count = request_count_of(call);
    struct persistent_request *few[64];
    few[0] = NULL; /* for GCC, which loses track of the two loops */
    struct persistent_request **records =
        LIKELY(count <= (int)COUNT_OF(few)) ? few : malloc((size_t)count * sizeof(void *));
    if (!records)
        count = 0;
    for (int i = 0; i < count; i++)
        records[i] = persistent_request_find((uintptr_t)requests[i]);
    int error = pass_on(call);
    if (UNLIKELY(error != MPI_SUCCESS || !records))
        traffic.doubted = true;
    for (int i = 0; i < count; i++)
        count_start(records[i], (uintptr_t)requests[i], error);
    if (UNLIKELY(records != few))
        free((void *)records);
    return error;
}

/* An operation's request must be completed. But one that has the common handle, in a variable that
 * we do not know, may be from a call that we do not see. */
static NOINLINE void check_abandoned(const MPI_Request *request, struct callsite call) {
    bool is_exact = false;
    struct callsite made = open_requests_take(name_of_request(request), &is_exact);
    if (made.address && (is_exact || (uintptr_t)*request != common_requests.handle))
        report_abandoned_request(call, made);
}

INLINE int free_request(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    if (!request)
        return pass_on(call);
    if (load_relaxed(open_request_count))
        check_abandoned(request, site_of(call));
    else
        count_unrecorded_request((uintptr_t)*request, -1);
    persistent_request_remove((uintptr_t)*request);
    request_forget((uintptr_t)*request);
    return pass_on(call);
}

INLINE int cancel(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    if (!request)
        return pass_on(call);
    if (load_relaxed(open_request_count))
        check_abandoned(request, site_of(call));
    struct cached_request cached = request_recall((uintptr_t)*request);
    if (!cached.is_known)
        traffic.doubted = true;
    doubt(cached.dependency);
    request_note((uintptr_t)*request, &(struct wait_dependency){0});
    return pass_on(call);
}

/* clang-format off */
int wrap_Start(PARAMETERS(1)) { return HANDLE(start, Start, ARGUMENTS(1)); }
int wrap_Startall(PARAMETERS(2)) { return HANDLE(start, Startall, ARGUMENTS(2)); }
int wrap_Cancel(PARAMETERS(1)) { return HANDLE(cancel, Cancel, ARGUMENTS(1)); }
int wrap_Request_free(PARAMETERS(1)) { return HANDLE(free_request, Request_free, ARGUMENTS(1)); }
/* clang-format on */
