/* Accesses that no compiler leaves out, on the line that uses them. */
#pragma once

#include "support/scenario.h"

#define WORLD MPI_COMM_WORLD

static volatile long sink;

#define LOAD(place) (sink = *(volatile long *)&(place))
#define STORE(place, value) (*(volatile long *)&(place) = (value))

#define GET_INTO(place, cell) MPI_Get(&(place), 1, MPI_LONG, peer, cell, 1, MPI_LONG, win)
#define PUT_FROM(place, cell) MPI_Put(&(place), 1, MPI_LONG, peer, cell, 1, MPI_LONG, win)
