#include "fixups/window/properties.h"

int shared_first_reachable(const struct shared_window *shared) {
    for (int rank = 0; rank < shared->size; rank++)
        if (segment_is_here(&shared->segments[rank]) && shared->segments[rank].size > 0)
            return rank;
    return shared->rank;
}

void *shared_pointer(const struct shared_window *shared, int rank) {
    const struct segment *segment = &shared->segments[rank];
    return shared->noncontig && segment->size == 0 ? NULL : segment->base;
}

bool shared_attribute(struct shared_window *shared, int key, void **in_c, MPI_Aint *in_fortran) {
    struct segment *own = &shared->segments[shared->rank];
    if (!shared->spans_hosts)
        return false;
    switch (key) {
    case MPI_WIN_BASE:
        *in_c = shared_pointer(shared, shared->rank);
        *in_fortran = (MPI_Aint)*in_c;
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
