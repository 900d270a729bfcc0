/* Windows on a library that rounds their base down and then misplaces the data.
 *
 * A created window is given to the library from the rounded base, with a unit of one byte, and each
 * displacement is converted; a rank whose base is aligned keeps its own arguments. An allocated one
 * is padded, so that the next rank's starts aligned. */
#pragma once

#include "mpi/library.h"

#include <stdint.h>

/* What the program gave, on one rank. */
struct geometry {
    MPI_Aint size;
    MPI_Aint unit;
    MPI_Aint lead; /* from the library's base to the program's */
};

struct realignment {
    bool converts; /* or else it is only padded */
    void *base;
    int ranks;
    int rank;
    int unit_attribute; /* MPI_Win_get_attr hands out a pointer to it */
    unsigned rank_mask; /* 0 where all ranks are alike */
    struct geometry geometries[];
};

/* The arguments for the library. */
struct placement {
    void *base;
    MPI_Aint size;
    MPI_Aint unit;
};

/* Collective. Amends `placement`; `made` stays NULL if no rank needs that. Returns an error class,
 * the same on all ranks. */
int realign(MPI_Comm comm, bool is_allocated, struct placement *placement,
            struct realignment **made);

static inline const struct geometry *geometry_of(const struct realignment *realignment, int rank) {
    return &realignment->geometries[(unsigned)rank & realignment->rank_mask];
}

/* Bad arguments are left for the library to refuse. */
static inline MPI_Aint realigned_displacement(const struct realignment *realignment, int target,
                                              MPI_Aint displacement) {
    if (!realignment->converts || (unsigned)target >= (unsigned)realignment->ranks ||
        displacement < 0)
        return displacement;
    const struct geometry *geometry = geometry_of(realignment, target);
    if (!geometry->lead)
        return displacement;
    return (MPI_Aint)((uint64_t)displacement * (uint64_t)geometry->unit + (uint64_t)geometry->lead);
}

/* False for a key whose value the library has right. */
bool realigned_attribute(struct realignment *realignment, int key, void **in_c,
                         MPI_Aint *in_fortran);
