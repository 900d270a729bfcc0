/* Fortran's MPI_Win_get_attr, the one call whose bindings go around the C interface. */
#pragma once

#include "common/backend.h"

#define SPELLINGS(X, name, NAME) X(name) X(name##_) X(name##__) X(name##_f08_) X(NAME)
#define FORTRAN_NAMES(X)                                                                           \
    SPELLINGS(X, mpi_win_get_attr, MPI_WIN_GET_ATTR)                                               \
    SPELLINGS(X, pmpi_win_get_attr, PMPI_WIN_GET_ATTR) X(pmpir_win_get_attr_f08_)

#define FORTRAN_ENUMERATOR(symbol) FORTRAN_##symbol,
enum fortran_name { FORTRAN_NAMES(FORTRAN_ENUMERATOR) FORTRAN_NAME_COUNT };

INTERNAL struct fortran_entry {
    const char *name;
    any_function ours;
    _Atomic any_function next; /* the first definition after ours; see redirect_library */
} fortran_entries[FORTRAN_NAME_COUNT];
