#include "checker/races/mpi/request_handles.h"

#include "checker/races/mpi/requests.h"
#include "checker/races/state.h"
#include "mpi/job.h"
#include "mpi/own_request.h"

/* One that is not complete shares no handle: another thread has only just given that back. */
static bool replace(MPI_Request *request) {
    const struct request_name old = name_of_request(request);
    if (!replace_request_if_complete(request))
        return false;
    bool is_exact = false;
    const struct callsite made = (uintptr_t)*request == old.handle
                                     ? (struct callsite){0}
                                     : open_requests_take(old, &is_exact);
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
    const bool has_room = followed_request_count < MOST_OWN_REQUESTS;
    races_leave();
    return !is_shared || (has_room && replace(request));
}
