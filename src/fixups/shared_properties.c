#include "fixups/shared_window.h"

#include <string.h>

/* MPI_PROC_NULL asks for the first segment that can be reached and is not empty. */
static int first_reachable(const struct shared_window *shared) {
    for (int rank = 0; rank < shared->size; rank++)
        if (shared->segments[rank].base && shared->segments[rank].size > 0)
            return rank;
    return shared->rank;
}

int shared_query(const struct shared_window *shared, int rank, MPI_Aint *size, MPI_Aint *unit,
                 void *base) {
    if (!size || !unit || !base)
        return raise_on_window(shared->handle, MPI_ERR_ARG);
    if (rank == MPI_PROC_NULL)
        rank = first_reachable(shared);
    if (rank < 0 || rank >= shared->size)
        return raise_on_window(shared->handle, MPI_ERR_RANK);
    const struct segment *segment = &shared->segments[rank];
    *size = segment->base ? segment->size : 0;
    *unit = segment->unit;
    memcpy(base, &segment->base, sizeof segment->base);
    return MPI_SUCCESS;
}

bool shared_attribute(struct shared_window *shared, int key, void **in_c, MPI_Aint *in_fortran) {
    struct segment *own = &shared->segments[shared->rank];
    switch (key) {
    case MPI_WIN_BASE:
        *in_c = own->base;
        *in_fortran = (MPI_Aint)own->base;
        return true;
    case MPI_WIN_SIZE:
        *in_c = &own->size;
        *in_fortran = own->size;
        return true;
    case MPI_WIN_DISP_UNIT:
        *in_c = &shared->unit_attribute;
        *in_fortran = own->unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *in_c = &shared->flavor_attribute;
        *in_fortran = shared->flavor_attribute;
        return true;
    default:
        return false;
    }
}
