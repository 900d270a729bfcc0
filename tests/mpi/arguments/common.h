/* Datatypes in one expression, and windows of other shapes. Every datatype comes committed. */
#pragma once

#include "support/scenario.h"

/* Macros, so that a finding blames the line that uses them. */
#define RAISES(class, call) CHECK(error_class(call) == (class))
#define REFUSED(call) RAISES(MPI_ERR_RMA_RANGE, call)
#define WORKS(call) RAISES(MPI_SUCCESS, call)

static inline MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

static inline MPI_Datatype contiguous(int count, MPI_Datatype old) {
    MPI_Datatype type;
    MPI_Type_contiguous(count, old, &type);
    return committed(type);
}

static inline MPI_Datatype vector(int count, int length, int stride, MPI_Datatype old) {
    MPI_Datatype type;
    MPI_Type_vector(count, length, stride, old, &type);
    return committed(type);
}

static inline MPI_Datatype resized(MPI_Datatype old, MPI_Aint lower_bound, MPI_Aint extent) {
    MPI_Datatype type;
    MPI_Type_create_resized(old, lower_bound, extent, &type);
    return committed(type);
}

static inline MPI_Datatype placed(MPI_Datatype old, MPI_Aint offset) {
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(1, 1, &offset, old, &type);
    return committed(type);
}

static inline MPI_Datatype record(int count, const int *lengths, const MPI_Aint *offsets,
                                  const MPI_Datatype *members) {
    MPI_Datatype type;
    MPI_Type_create_struct(count, lengths, offsets, members, &type);
    return committed(type);
}

static inline MPI_Datatype couple(MPI_Datatype first, MPI_Aint first_at, MPI_Datatype second,
                                  MPI_Aint second_at) {
    return record(2, (int[]){1, 1}, (MPI_Aint[]){first_at, second_at},
                  (MPI_Datatype[]){first, second});
}

static inline MPI_Aint address_of(const void *place) {
    MPI_Aint address;
    MPI_Get_address(place, &address);
    return address;
}

static inline int window_flavor(void) {
    int *flavor = NULL, found = 0;
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    CHECK(found);
    return *flavor;
}

/* Collective. Replaces `win` and `cells` by a window of that flavor which returns errors.
 * Only a created window uses `memory`. */
static inline void remake_window(void *memory, MPI_Aint size, int unit, MPI_Info hints) {
    const int flavor = window_flavor();
    MPI_Win_free(&win);
    cells = memory;
    if (flavor == MPI_WIN_FLAVOR_CREATE)
        MPI_Win_create(memory, size, unit, hints, MPI_COMM_WORLD, &win);
    else if (flavor == MPI_WIN_FLAVOR_SHARED)
        MPI_Win_allocate_shared(size, unit, hints, MPI_COMM_WORLD, &cells, &win);
    else
        MPI_Win_allocate(size, unit, hints, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
}

/* Opens an epoch on every rank, in which errors are returned. */
static inline void begin(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    WORKS(MPI_Win_lock_all(0, win));
}

/* Collective. Afterwards every rank's operations show in this rank's memory. */
static inline void end(void) {
    WORKS(MPI_Win_unlock_all(win));
    MPI_Barrier(MPI_COMM_WORLD);
}

static inline void flush(void) {
    WORKS(MPI_Win_flush_all(win));
}

/* For a call that the library is free to refuse. */
static inline void wait_if_issued(int code, MPI_Request *request) {
    if (code == MPI_SUCCESS)
        MPI_Wait(request, MPI_STATUS_IGNORE);
}

static inline bool cells_are_clear(void) {
    for (int i = 0; i < CELLS; i++)
        if (cells[i] != 0)
            return false;
    return true;
}
