#include "checker/races/mpi/requests.h"

#include "checker/observer.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/message_accesses.h"
#include "checker/races/mpi/passive.h"

#include <utlist.h>

/* The race detector's part of a request's record. */
struct race_request {
    uint64_t serial;
    uint32_t waiter; /* the thread that is in a wait or test for the request, or 0 */
    struct followed followed;
    struct race_request *next; /* among the spares */
};

static _Atomic uint64_t latest_serial; /* 0 while no request is followed */
size_t followed_request_count;
static struct race_request *spare; /* malloc and free would cost as much as all the rest */

bool follow_request(const MPI_Request *request, const struct followed *followed) {
    static uint64_t serials;
    struct race_request *part = spare ? spare : malloc(sizeof *part);
    spare = spare ? spare->next : NULL;
    if (!part || !request_follow(name_of_request(request), part)) {
        free(part);
        message_access_end(followed->buffers, (struct callsite){0});
        thread_assume_order(own_thread_state());
        return false;
    }
    *part = (struct race_request){++serials, .followed = *followed};
    followed_request_count++;
    store_relaxed(latest_serial, serials);
    return true;
}

void follow_new_request(const MPI_Request *request, const struct followed *followed) {
    races_enter();
    follow_request(request, followed);
    races_leave();
}

/* The newest record that can be this thread's. One that is newer than `so_far` has been given the
 * handle since the call began. */
static struct request *find(enum request_index index, struct request_name name, uint64_t so_far) {
    struct request *oldest = request_oldest_followed(index, name);
    for (struct request *each = oldest; each;) {
        each = each->links[index].prev;
        const struct race_request *part = each->races;
        if (part->serial <= so_far && (!part->waiter || part->waiter == thread_id()))
            return each;
        if (each == oldest)
            break;
    }
    return NULL;
}

static bool may_share_handle(const struct request *request) {
    const enum followed_kind kind = request->races->followed.kind;
    return kind == FOLLOWS_OPERATION || kind == FOLLOWS_BUFFERS;
}

/* Where requests may share a handle, only its variable tells which is meant. */
static struct request *find_surely(const MPI_Request *variable) {
    const struct request_name name = name_of_request(variable);
    struct request *request = find(FOLLOWED_BY_VARIABLE, name, UINT64_MAX);
    if (request)
        return request;
    request = find(FOLLOWED_BY_HANDLE, name, UINT64_MAX);
    return request && !may_share_handle(request) ? request : NULL;
}

/* Around a wait or test. The library may give a request's handle to another thread before this one
 * has told of its completion, and that thread must not take the record for its own. */
static void set_waiter(const MPI_Request *requests, int count, uint32_t waiter) {
    thread_states_lock();
    for (int i = 0; i < count; i++) {
        struct request *request = find_surely(&requests[i]);
        if (request)
            request->races->waiter = waiter;
    }
    thread_states_unlock();
}

static struct followed take(struct request *request) {
    struct followed followed = request->races->followed;
    LL_PREPEND(spare, request->races);
    request_unfollow(request);
    if (--followed_request_count == 0)
        store_relaxed(latest_serial, 0);
    return followed;
}

/* Sends that share a handle are all complete, and the program may have swapped their variables. */
static void end_sends_with_handle(struct request_name name, uint64_t so_far, struct callsite call) {
    for (struct request *any = NULL; followed_request_count &&
                                     (any = find(FOLLOWED_BY_HANDLE, name, so_far)) &&
                                     any->races->followed.kind == FOLLOWS_BUFFERS;)
        message_access_end(take(any).buffers, call);
}

/* `name` has the handle from before the call, and `status` is NULL if that failed. If the variable
 * has changed, all requests with the handle are taken as complete. */
static void request_completed(struct request_name name, const MPI_Status *status, uint64_t so_far,
                              struct callsite call) {
    struct thread_state *thread = races_enter();
    struct request *request = find(FOLLOWED_BY_VARIABLE, name, so_far);
    const enum request_index index = request ? FOLLOWED_BY_VARIABLE : FOLLOWED_BY_HANDLE;
    for (; request || (followed_request_count && (request = find(index, name, so_far)));
         request = NULL) {
        struct followed followed = take(request);
        if (followed.buffers)
            message_access_end(followed.buffers, call);
        if (followed.kind == FOLLOWS_OPERATION)
            complete_request(thread, followed.operation.window, followed.operation.target,
                             followed.operation.issued, call);
        if (followed.kind == FOLLOWS_OPERATION || followed.kind == FOLLOWS_BUFFERS)
            continue;
        races_leave();
        if (followed.kind == FOLLOWS_RECEIVE) {
            receive_finish(followed.receive, status);
            return;
        }
        if (followed.kind == FOLLOWS_SYNCHRONOUS_SEND)
            message_was_matched(&followed.destination);
        else if (followed.kind == FOLLOWS_COLLECTIVE)
            piggyback_finish(followed.piggyback, call.call);
        else
            assume_order();
        thread = races_enter();
    }
    end_sends_with_handle(name, so_far, call);
    races_leave();
}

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
    const struct callsite site = place_of(call);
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
        set_waiter(requests, batch->count, 0);
}

static NOINLINE int follow_completion(struct call_context *call, const MPI_Request *requests,
                                      int count, uint64_t so_far) {
    struct request_batch batch;
    request_batch_save(&batch, requests, count);
    bool has_memory = batch.count && request_batch_supply_statuses(&batch, call);
    if (!has_memory)
        assume_order();
    else if (thread_states.is_threaded)
        set_waiter(requests, count, thread_id());
    int error = call_proceed(call);
    if (has_memory)
        after_completion(call, &batch, requests, so_far, error);
    request_batch_release(&batch);
    return error;
}

int observe_completion(struct call_context *call) {
    const uint64_t so_far = load_relaxed(latest_serial);
    if (so_far && HAS_ROLE(call, handle))
        return follow_completion(call, &(MPI_Request){ARGUMENT_OF(call, MPI_Request, handle)}, 1,
                                 so_far);
    if (!so_far || request_count_of(call) <= 0)
        return call_proceed(call);
    return follow_completion(call, ARGUMENT_OF(call, MPI_Request *, requests),
                             request_count_of(call), so_far);
}

/* The newest with the handle is meant, though another thread may be waiting for it. */
int observe_cancel(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    if (!request)
        return call_proceed(call);
    races_enter();
    const struct request *oldest =
        request_oldest_followed(FOLLOWED_BY_HANDLE, name_of_request(request));
    const struct race_request *part = oldest ? oldest->links[FOLLOWED_BY_HANDLE].prev->races : NULL;
    if (part && part->followed.kind == FOLLOWS_RECEIVE)
        receive_doubt(part->followed.receive);
    else
        races.has_doubtful_sends = true;
    races_leave();
    return call_proceed(call);
}

/* A collective's request may not be freed, and an operation stays pending until it is flushed. The
 * program may learn from a reply that its send has ended. */
void request_abandoned(const MPI_Request *request, struct callsite call) {
    if (!load_relaxed(latest_serial))
        return;
    races_enter();
    struct request *record = find_surely(request);
    struct followed followed =
        record ? take(record) : (struct followed){.kind = FOLLOWS_THE_UNKNOWN};
    message_access_end(followed.buffers, call);
    end_sends_with_handle(name_of_request(request), UINT64_MAX, call);
    races_leave();
    if (followed.kind == FOLLOWS_RECEIVE)
        receive_withdraw(followed.receive);
}
