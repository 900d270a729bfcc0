/* What the implementations for one host and for several have in common. */
#pragma once

#include "fixups/window/window.h"
#include "state/operation.h"
#include "state/window_implementation.h"

/* Runs the statement with `peer` set to the host rank of each member that is on this host. */
#define FOR_MEMBERS_HERE(shared, members, statement)                                               \
    for (int i = 0; i < (members)->count; i++) {                                                   \
        int peer = (shared)->segments[(members)->ranks[i]].host_rank;                              \
        if (peer >= 0) {                                                                           \
            statement;                                                                             \
        }                                                                                          \
    }

/* Members of struct window_implementation, which reach only the ranks of this host. */
int shared_wait(struct window *window, const struct members *members);
int shared_test(struct window *window, const struct members *members, int *done);
int shared_sync_for_thread(struct window *window, int target);
int shared_call_without_target(struct call_context *call);
int shared_query(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                 MPI_Aint *unit, void *base);
uintptr_t shared_end_of_segments(const struct window *window);
bool shared_attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran);

enum { NOTHING_TO_MOVE = -1 };

/* Fills in `transfer`. Returns the error class of a bad argument, or NOTHING_TO_MOVE, or
 * MPI_SUCCESS if the operation is inside its target's segment. `epoch_error` is the class for its
 * epoch, which libraries look at after the arguments and before the bounds. */
int shared_validate(const struct window *window, const struct operation *operation, int epoch_error,
                    struct transfer *transfer);

/* Whether the operation can go directly, by its target and by what the process has loaded. */
bool shared_goes_directly(const struct call_context *call, const struct operation *operation);

/* Ends an operation that the library has not seen: raises `error`, or gives it its request. */
int shared_conclude(const struct call_context *call, int error);

/* The segment's address as the program is told it. Like the libraries, we give none for an empty
 * segment that may lie apart. */
void *shared_pointer(const struct shared_window *shared, int rank);
