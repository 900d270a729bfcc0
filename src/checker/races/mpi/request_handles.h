/* A wait must tell which operation it completes, so no two may have one handle. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* For an operation's new request, without the race lock. False if it may still share its handle. */
bool ensure_own_handle(MPI_Request *request);
