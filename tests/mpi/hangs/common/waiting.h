/* Ways to hold a lock, to ask for one, and to be slow. */
#pragma once

#include "support/threads.h"

/* Libraries differ in which call takes a lock. These macros put all such calls on one line. */
#define HOLD(target)                                                                               \
    (MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win), PUT(target), MPI_Win_flush(target, win))
#define VISIT(target)                                                                              \
    (MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win), PUT(target), MPI_Win_unlock(target, win))

#define WORLD MPI_COMM_WORLD
#define SEND(to) MPI_Send(&one, 1, MPI_LONG, to, 0, WORLD)
#define RECEIVE(from) MPI_Recv(&(long){0}, 1, MPI_LONG, from, 0, WORLD, MPI_STATUS_IGNORE)

/* Longer than a diagnosis takes. */
enum { DAWDLE_S = 8 };

/* Sleeps for DAWDLE_S. */
void dawdle(void);
/* Takes as long, but from outside looks like a library that polls. */
void dawdle_restlessly(void);
/* A long with this value, whose first load or store waits for `delay`. One for each process. */
long *slow_long(long value, void (*delay)(void));
/* Rank 1 waits for an epoch of rank 0 and then sends. Rank 0 calls `receive`, inside which
 * something must call serve_if_due again and again; after DAWDLE_S that runs the epoch. */
void depend_on_a_task(void (*receive)(void));
/* Returns whether this call ran the epoch. */
bool serve_if_due(void);
/* Collective. The communicator of two ranks, in this order; MPI_COMM_NULL on the others. */
MPI_Comm pair_of(int first, int second);
