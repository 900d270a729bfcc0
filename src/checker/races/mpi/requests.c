#include "checker/races/mpi/requests.h"

#include "checker/races/mpi/passive.h"
#include "checker/races/mpi/piggyback.h"

#include <utlist.h>

/* The race detector's part of a request's record. */
struct race_request {
    uint64_t serial;
    uint32_t waiter; /* the thread that is in a wait or test for the request, or 0 */
    struct followed followed;
    struct race_request *next; /* among the spares */
};

static _Atomic uint64_t latest_serial; /* 0 while no request is followed */
static size_t followed_count;
static struct race_request *spare; /* malloc and free would cost as much as all the rest */

bool follow_request(const MPI_Request *request, const struct followed *followed) {
    static uint64_t serials;
    struct race_request *part = spare ? spare : malloc(sizeof *part);
    spare = spare ? spare->next : NULL;
    if (!part || !request_follow(name_of_request(request), part)) {
        free(part);
        thread_assume_order(own_thread_state());
        return false;
    }
    *part = (struct race_request){++serials, .followed = *followed};
    followed_count++;
    store_relaxed(latest_serial, serials);
    return true;
}

void follow_new_request(const MPI_Request *request, const struct followed *followed) {
    races_enter();
    follow_request(request, followed);
    races_leave();
}

uint64_t requests_so_far(void) {
    return load_relaxed(latest_serial);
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

/* Operations may share a handle, so only its variable tells which is meant. */
static struct request *find_surely(const MPI_Request *variable) {
    const struct request_name name = name_of_request(variable);
    struct request *request = find(FOLLOWED_BY_VARIABLE, name, UINT64_MAX);
    if (request)
        return request;
    request = find(FOLLOWED_BY_HANDLE, name, UINT64_MAX);
    return request && request->races->followed.kind != FOLLOWS_OPERATION ? request : NULL;
}

static void set_waiter(const MPI_Request *requests, int count, uint32_t waiter) {
    thread_states_lock();
    for (int i = 0; i < count; i++) {
        struct request *request = find_surely(&requests[i]);
        if (request)
            request->races->waiter = waiter;
    }
    thread_states_unlock();
}

void requests_claim(const MPI_Request *requests, int count) {
    set_waiter(requests, count, thread_id());
}

void requests_unclaim(const MPI_Request *requests, int count) {
    set_waiter(requests, count, 0);
}

static struct followed take(struct request *request) {
    struct followed followed = request->races->followed;
    LL_PREPEND(spare, request->races);
    request_unfollow(request);
    if (--followed_count == 0)
        store_relaxed(latest_serial, 0);
    return followed;
}

/* If the variable has changed, all requests with the handle are taken as complete. */
void request_completed(struct request_name name, const MPI_Status *status, uint64_t so_far,
                       struct callsite call) {
    struct thread_state *thread = races_enter();
    struct request *request = find(FOLLOWED_BY_VARIABLE, name, so_far);
    const enum request_index index = request ? FOLLOWED_BY_VARIABLE : FOLLOWED_BY_HANDLE;
    for (; request || (followed_count && (request = find(index, name, so_far))); request = NULL) {
        struct followed followed = take(request);
        if (followed.kind == FOLLOWS_OPERATION) {
            complete_request(thread, followed.operation.window, followed.operation.target,
                             followed.operation.issued, call);
            continue;
        }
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
    races_leave();
}

/* The newest with the handle is meant, though another thread may be waiting for it. */
bool request_cancelled(const MPI_Request *request) {
    races_enter();
    const struct request *oldest =
        request_oldest_followed(FOLLOWED_BY_HANDLE, name_of_request(request));
    const struct race_request *part = oldest ? oldest->links[FOLLOWED_BY_HANDLE].prev->races : NULL;
    bool is_receive = part && part->followed.kind == FOLLOWS_RECEIVE;
    if (is_receive)
        receive_doubt(part->followed.receive);
    races_leave();
    return is_receive;
}

/* A collective's request may not be freed, and an operation stays pending until it is flushed. */
void request_abandoned(const MPI_Request *request) {
    races_enter();
    struct request *record = find_surely(request);
    struct followed followed =
        record ? take(record) : (struct followed){.kind = FOLLOWS_THE_UNKNOWN};
    races_leave();
    if (followed.kind == FOLLOWS_RECEIVE)
        receive_withdraw(followed.receive);
}
