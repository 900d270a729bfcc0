/* Times something without and with rmaguard in turn, inside one preloaded process.
 *
 * A machine's speed drifts by more than we measure from one process to the next, but hardly from
 * one millisecond to the next. The native side calls the library's own functions, past the preload.
 */
#pragma once

#include <mpi.h>

#define TIMED_CALLS(X)                                                                             \
    X(Put)                                                                                         \
    X(Rput)                                                                                        \
    X(Type_vector)                                                                                 \
    X(Type_commit)                                                                                 \
    X(Type_free)                                                                                   \
    X(Get)                                                                                         \
    X(Accumulate)                                                                                  \
    X(Fetch_and_op)                                                                                \
    X(Win_flush)                                                                                   \
    X(Win_lock)                                                                                    \
    X(Win_unlock)                                                                                  \
    X(Win_lock_all)                                                                                \
    X(Win_unlock_all)                                                                              \
    X(Win_fence)                                                                                   \
    X(Win_post)                                                                                    \
    X(Win_start)                                                                                   \
    X(Win_complete)                                                                                \
    X(Win_wait)                                                                                    \
    X(Win_create)                                                                                  \
    X(Win_allocate)                                                                                \
    X(Win_allocate_shared)                                                                         \
    X(Win_free)                                                                                    \
    X(Send)                                                                                        \
    X(Recv)                                                                                        \
    X(Isend)                                                                                       \
    X(Irecv)                                                                                       \
    X(Wait)                                                                                        \
    X(Waitall)                                                                                     \
    X(Barrier)                                                                                     \
    X(Allreduce)

#define SIDE_MEMBER(name) __typeof__(MPI_##name) *(name);

struct side {
    TIMED_CALLS(SIDE_MEMBER)
    MPI_Win win;
};

extern struct side native;
extern struct side guarded;

/* Ends the program if rmaguard is not preloaded. */
void find_sides(void);

/* `sample` gives nanoseconds. Prints the medians as NAME/native and NAME/guarded, and those of the
 * pairs' differences and ratios as NAME/added and NAME/ratio. With no name it prints nothing. */
void compare_sides(const char *name, double (*sample)(const struct side *side));
