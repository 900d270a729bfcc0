/* Fortran's MPI_Win_get_attr, the one call whose bindings go around the C interface. */
#pragma once

#include "base/backend.h"

#define FORTRAN_NAMES(X)                                                                           \
    X(mpi_win_get_attr)                                                                            \
    X(mpi_win_get_attr_)                                                                           \
    X(mpi_win_get_attr__) X(mpi_win_get_attr_f08_) X(MPI_WIN_GET_ATTR) X(pmpi_win_get_attr)        \
        X(pmpi_win_get_attr_) X(pmpi_win_get_attr__) X(pmpi_win_get_attr_f08_)                     \
            X(pmpir_win_get_attr_f08_) X(PMPI_WIN_GET_ATTR)

#define FORTRAN_ENUMERATOR(symbol) FORTRAN_##symbol,
enum fortran_name { FORTRAN_NAMES(FORTRAN_ENUMERATOR) FORTRAN_NAME_COUNT };

INTERNAL struct fortran_entry {
    const char *name;
    any_function ours;
    _Atomic any_function next; /* the first definition after ours; see redirect_library */
} fortran_entries[FORTRAN_NAME_COUNT];
