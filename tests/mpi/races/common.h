/* Accesses for the race scenarios. They are macros, so that a finding blames the line of use. */
#pragma once

#include "support/scenario.h"

#define WORLD MPI_COMM_WORLD

enum { BLOCK = 4 }; /* in cells: too long to be taken for a flag, whose order would be assumed */

static const long ones[CELLS] = {1, 1, 1, 1};
__attribute__((unused)) static long got[CELLS];

#define WRITE(target, cell) MPI_Put(ones, BLOCK, MPI_LONG, target, cell, BLOCK, MPI_LONG, win)
#define READ_INTO(buffer, target, cell)                                                            \
    MPI_Get(buffer, BLOCK, MPI_LONG, target, cell, BLOCK, MPI_LONG, win)
#define READ(target, cell) READ_INTO(&got[cell], target, cell)
#define COMBINE(target, cell, op)                                                                  \
    MPI_Accumulate(ones, BLOCK, MPI_LONG, target, cell, BLOCK, MPI_LONG, op, win)
#define FETCH_AT(target, cell)                                                                     \
    MPI_Get_accumulate(NULL, 0, MPI_LONG, &got[cell], BLOCK, MPI_LONG, target, cell, BLOCK,        \
                       MPI_LONG, MPI_NO_OP, win)

#define ON(who, call) ((void)(rank == (who) && (call)))

/* In a passive epoch: `who` writes rank 0's first block, and completes that. Two of these race
 * unless something between them orders their ranks. */
#define TURN(who) ON(who, (WRITE(0, 0), MPI_Win_flush(0, win)))

/* In a passive epoch: puts all that follows after all that went before. */
static inline void settle(void) {
    MPI_Win_flush_all(win);
    MPI_Barrier(WORLD);
}

/* A race at this line, unless `between` orders rank `first` before rank `second`. */
#define ACROSS(first, second, between) (TURN(first), (void)(between), TURN(second), settle())
