#include "mpi/own_request.h"

#include "mpi/library.h"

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

bool replace_request_if_complete(MPI_Request *request) {
    MPI_Request own = MPI_REQUEST_NULL;
    if (library.Grequest_start(on_query, on_free, on_cancel, NULL, &own) != MPI_SUCCESS)
        return false;
    library.Grequest_complete(own);
    int is_complete = 0;
    library.Test(request, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete)
        *request = own;
    else
        library.Request_free(&own);
    return true;
}
