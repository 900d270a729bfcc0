/* What the soak's programs share. */
#pragma once

#include "support/scenario.h"
#include "support/threads.h"

#define WORLD MPI_COMM_WORLD

/* The second if SOAK_FULL is set. */
long scaled(long brief, long full);

enum kind { ALLOCATED, CREATED, SHARED, DYNAMIC, KINDS };

/* A window of CELLS longs on each rank, all zero. */
struct window {
    enum kind kind;
    int next; /* the next rank of `comm`, in a ring */
    MPI_Win win;
    MPI_Comm comm;
    long *cells;
    MPI_Aint origin; /* the displacement of its first cell */
};

/* Collective. `win` is MPI_WIN_NULL if there was no memory. */
struct window window_make(enum kind kind, MPI_Comm comm);
void window_free(struct window *window);

/* The displacement of one of the next rank's cells. */
MPI_Aint cell_at(const struct window *window, int cell);

/* This rank's, once everyone's earlier epochs have ended. Collective. */
long window_settled(const struct window *window, int cell);

/* Adds 1 to the next rank's first cell in a fence, a PSCW and a lock epoch. Collective. */
void window_exercise(const struct window *window);
enum { ADDED_BY_EXERCISE = 3 };
