#include "checker/races/mpi/request_handles.h"

#include "checker/races/mpi/requests.h"
#include "checker/races/state.h"
#include "mpi/job.h"

/* MPICH aborts at 262,144 requests, and most of those must be left to the program. */
enum { MOST_FOLLOWED = 32768 };

/* The status of an operation's request is undefined. */
static int on_query(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int on_free(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int is_complete) {
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

/* A request that is not complete keeps its handle: another thread has only just given that back. */
static bool replace_if_complete(MPI_Request *request) {
    MPI_Request own = MPI_REQUEST_NULL;
    if (library.Grequest_start(on_query, on_free, on_cancel, NULL, &own) != MPI_SUCCESS)
        return false;
    library.Grequest_complete(own);
    const struct request_name old = name_of_request(request);
    int is_complete = 0;
    library.Test(request, &is_complete, MPI_STATUS_IGNORE);
    if (!is_complete) {
        library.Request_free(&own);
        return true;
    }
    *request = own;
    bool is_exact = false;
    const struct callsite made = open_requests_take(old, &is_exact);
    if (made.address)
        open_requests_add(name_of_request(request), made);
    return true;
}

/* A PMPI tool's handle may mean nothing to the library, unless it is the common one. */
bool ensure_own_handle(MPI_Request *request) {
    races_enter();
    const bool is_shared = (uintptr_t)*request == common_requests.handle ||
                           (!tool_has_window_calls &&
                            request_oldest_followed(FOLLOWED_BY_HANDLE, name_of_request(request)));
    const bool has_room = followed_request_count < MOST_FOLLOWED;
    races_leave();
    return !is_shared || (has_room && replace_if_complete(request));
}
