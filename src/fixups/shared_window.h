/* MPI_Win_allocate_shared across hosts. Each host's ranks share one block of memory, and the
 * program's handle is a library window over each rank's segment of it. */
#pragma once

#include "model/library.h"
#include "model/members.h"
#include "peers/host_memory.h"

/* MPICH 4.0.2 rounds a window's base down to 16 bytes and then misplaces the data. So the library
 * is given an aligned base with a unit of one byte, and we add the rest to each displacement. */
enum { LIBRARY_BASE_ALIGNMENT = 64 };

struct segment {
    char *base; /* NULL on another host */
    MPI_Aint size;
    MPI_Aint unit;
    int lead;      /* from the base that the library knows to the segment's */
    int host_rank; /* negative on another host */
};

struct shared_window {
    MPI_Win handle;
    int size;
    int rank;
    struct segment *segments;
    MPI_Comm host;
    struct host_memory memory;
    bool noncontig;
    /* MPI_Win_get_attr hands out pointers to these. */
    int unit_attribute;
    int flavor_attribute;
};

struct shared_request {
    MPI_Aint size;
    MPI_Aint unit;
    MPI_Info info;
    MPI_Comm comm;
    MPI_Comm host; /* the ranks of `comm` on this host, in order; taken over */
};

/* Collective. On failure the error has been raised on the communicator, on every rank. */
int shared_create(const struct shared_request *request, struct shared_window **created);

/* After the library has freed the handle. */
void shared_destroy(struct shared_window *shared);

/* Anything invalid is left for the library to refuse. */
INLINE MPI_Aint shared_library_displacement(const struct shared_window *shared, int target,
                                            MPI_Aint displacement) {
    if ((unsigned)target >= (unsigned)shared->size || displacement < 0)
        return displacement;
    const struct segment *segment = &shared->segments[target];
    MPI_Aint bytes = 0;
    if (__builtin_mul_overflow(displacement, segment->unit, &bytes) ||
        __builtin_add_overflow(bytes, segment->lead, &bytes))
        return -1;
    return bytes;
}

/* What the program sees of the window: shared_properties.c. */

int shared_query(const struct shared_window *shared, int rank, MPI_Aint *size, MPI_Aint *unit,
                 void *base);

/* Gives the attribute as C sees it and as Fortran does. False if the library's answer is right. */
bool shared_attribute(struct shared_window *shared, int key, void **in_c, MPI_Aint *in_fortran);

/* Synchronisation, which must order direct loads and stores too: shared_sync.c. */

int shared_fence(struct shared_window *shared, int assertion);
int shared_post(struct shared_window *shared, const struct members *origins);
int shared_start(struct shared_window *shared, const struct members *targets);
int shared_await_lock(struct shared_window *shared, int target);
