/* A library may give one handle to all requests that are complete from the start. Where that hides
 * which one the program means, it gets a generalized request in an operation's place. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* MPICH aborts at 262,144 requests, and most of those must be left to the program. */
enum { MOST_OWN_REQUESTS = 32768 };

/* False if the library makes none. A request that is not complete keeps its handle. */
bool replace_request_if_complete(MPI_Request *request);
