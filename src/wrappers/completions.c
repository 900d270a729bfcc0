/* Waits and tests. They end a request's record, and tell which message a wildcard receive got. */
#include "checker/epochs/threads.h"
#include "checker/lifetime/released_buffers.h"
#include "mpi/job.h"
#include "state/request_arguments.h"
#include "state/traffic.h"
#include "wrappers/wrappers.h"

/* Returns whether the batch has a wildcard receive that can be counted. */
static NOINLINE bool find_wildcards(struct request_batch *batch) {
    bool has_any = false;
    for (struct saved_request *each = batch->saved; each < batch->saved + batch->count; each++) {
        struct cached_request cached = request_recall((uintptr_t)each->handle);
        bool is_countable = cached.dependency.kind == DEPENDENCY_WILDCARD && cached.senders.stride;
        each->wildcard_comm = is_countable ? cached.dependency.subject : 0;
        each->senders = cached.senders;
        has_any |= is_countable;
    }
    return has_any;
}

static NOINLINE void count_wildcard(const struct request_batch *batch, int index,
                                    const MPI_Status *statuses, int place) {
    const struct saved_request *request = &batch->saved[index];
    const MPI_Status *status = &statuses[place];
    int peer = request->senders.first + status->MPI_SOURCE * request->senders.stride;
    if (!request->wildcard_comm || status->MPI_SOURCE < 0 || peer < 0 || peer >= traffic.ranks)
        return;
    int is_cancelled = 0; /* by another thread; the status may then be an earlier message's */
    library.Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        return;
    traffic_count(INCOMING, request->wildcard_comm, peer, status->MPI_TAG);
    traffic_add_uncounted(-1);
}

INLINE void note_completed(MPI_Request handle, const MPI_Request *variable) {
    request_forget((uintptr_t)handle);
    if (UNLIKELY(load_relaxed(open_request_count)) && handle != MPI_REQUEST_NULL)
        open_requests_take((struct request_name){(uintptr_t)handle, variable}, NULL);
    else
        count_unrecorded_request((uintptr_t)handle, -1);
}

static NOINLINE void check_waiters(int count, const MPI_Request *requests, struct callsite wait) {
    for (int i = 0; i < count; i++) {
        struct callsite other = open_requests_await(name_of_request(&requests[i]), wait);
        if (other.address)
            report_shared_request(wait, other);
    }
}

INLINE struct activity *enter_wait(const struct call_context *call) {
    const MPI_Request *requests = ARGUMENT_OF(call, MPI_Request *, requests);
    const bool needs_all = !HAS_ROLE(call, indices);
    if (needs_all && UNLIKELY(load_relaxed(open_request_count)) && job.thread_multiple)
        check_waiters(request_count_of(call), requests, site_of(call));
    if (!HAS_ROLE(call, count))
        return enter_waiting(call, IN_REQUEST, requests ? (uintptr_t)*requests : 0, 0);
    return enter_waiting(call, needs_all ? IN_ALL_REQUESTS : IN_ANY_REQUEST, (uintptr_t)requests,
                         ARGUMENT_OF(call, int, count));
}

/* A row of waits and tests leaves one entry. */
INLINE void note_completion_call(const struct call_context *call) {
    if (UNLIKELY(load_relaxed(has_had_open_requests)) &&
        call_table[call_of_entry(own_recent_calls()->latest)].category != CATEGORY_COMPLETION)
        note_recent_call(call->id, caller_of(call), 0, NO_TARGET);
}

INLINE int complete(struct call_context *call) {
    note_completion_call(call);
    const MPI_Request *requests = ARGUMENT_OF(call, MPI_Request *, requests);
    struct request_batch batch;
    request_batch_save(&batch, requests, request_count_of(call));
    const int count = batch.count;
    bool has_wildcards = UNLIKELY(load_relaxed(traffic.uncounted_wildcards)) &&
                         find_wildcards(&batch) && request_batch_supply_statuses(&batch, call);
    struct activity *activity = INFO_OF(call)->is_wait ? enter_wait(call) : NULL;
    int error = pass_on(call);
    if (INFO_OF(call)->is_wait)
        activity_leave(activity, error);

    /* After a failure, only the handles tell which requests are done. */
    const bool has_indices = HAS_ROLE(call, indices) && LIKELY(error == MPI_SUCCESS);
    const int listed = has_indices ? index_count_of(call) : count;
    for (int i = 0; i < listed; i++) {
        int index = has_indices ? ARGUMENT_OF(call, int *, indices)[i] : i;
        if ((has_indices && (unsigned)index >= (unsigned)count) ||
            requests[index] != MPI_REQUEST_NULL)
            continue;
        note_completed(batch.saved[index].handle, &requests[index]);
        if (UNLIKELY(has_wildcards) && error == MPI_SUCCESS)
            count_wildcard(&batch, index, ARGUMENT_OF(call, MPI_Status *, status), i);
    }
    request_batch_release(&batch);
    return error;
}

/* Out of line, so that the usual MPI_Wait has no batch in its frame. */
static NOINLINE int wait_in_batch(word request, word status, const void *address, const char *stack,
                                  const void *frame) {
    return complete(&(struct call_context){CALL_Wait, (word[]){request, status},
                                           .caller = {address, stack, frame}});
}

INLINE int wait_for_one(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    if (UNLIKELY(!request || load_relaxed(traffic.uncounted_wildcards)))
        return wait_in_batch((word)request, WORD_OF(call, status), caller_of(call).address,
                             caller_of(call).stack, caller_of(call).frame);
    note_completion_call(call);
    MPI_Request handle = *request;
    struct activity *activity = enter_wait(call);
    int error = activity_leave(activity, pass_on(call));
    if (LIKELY(*request == MPI_REQUEST_NULL))
        note_completed(handle, request);
    return error;
}

INLINE int get_status(struct call_context *call) {
    note_completion_call(call);
    return pass_on(call);
}

HANDLER_FOR(wait_for_one, Wait)
HANDLER_FOR(complete, Waitall)

/* clang-format off */
int wrap_Wait(PARAMETERS(2)) { return HANDLE_OFTEN(wait_for_one, Wait, ARGUMENTS(2)); }
int wrap_Waitall(PARAMETERS(3)) { return HANDLE_OFTEN(complete, Waitall, ARGUMENTS(3)); }
int wrap_Waitany(PARAMETERS(4)) { return HANDLE(complete, Waitany, ARGUMENTS(4)); }
int wrap_Waitsome(PARAMETERS(5)) { return HANDLE(complete, Waitsome, ARGUMENTS(5)); }
int wrap_Test(PARAMETERS(3)) { return HANDLE(complete, Test, ARGUMENTS(3)); }
int wrap_Testall(PARAMETERS(4)) { return HANDLE(complete, Testall, ARGUMENTS(4)); }
int wrap_Testany(PARAMETERS(5)) { return HANDLE(complete, Testany, ARGUMENTS(5)); }
int wrap_Testsome(PARAMETERS(5)) { return HANDLE(complete, Testsome, ARGUMENTS(5)); }
int wrap_Request_get_status(PARAMETERS(3)) { return HANDLE(get_status, Request_get_status, ARGUMENTS(3)); }
int wrap_Request_get_status_all(PARAMETERS(4)) { return HANDLE(get_status, Request_get_status_all, ARGUMENTS(4)); }
int wrap_Request_get_status_any(PARAMETERS(5)) { return HANDLE(get_status, Request_get_status_any, ARGUMENTS(5)); }
int wrap_Request_get_status_some(PARAMETERS(5)) { return HANDLE(get_status, Request_get_status_some, ARGUMENTS(5)); }
/* clang-format on */
