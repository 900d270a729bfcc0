/* A library may give one handle to all requests that are complete from the start. A wait would then
 * not tell which operation it completes, so the program gets a generalized request in its place. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* For an operation's new request, without the race lock. False if it may still share its handle. */
bool ensure_own_handle(MPI_Request *request);
