/* Catches the calls that look past our exports: those of an object opened with RTLD_DEEPBIND, those
 * through dlsym on the library's handle, and all calls of an MPI that is opened late.
 *
 * In the library's own symbol table, each of our calls is given the address of its direct entry.
 * The dynamic loader then hands that out by itself, in exactly the scopes that hold the library. */
#pragma once

#include "common/backend.h"

#include <strings.h>

/* Fortran's MPI_Win_get_attr, the one call whose bindings go around the C interface. */
#define SPELLINGS(X, name, NAME) X(name) X(name##_) X(name##__) X(name##_f08_) X(NAME)
#define FORTRAN_NAMES(X)                                                                           \
    SPELLINGS(X, mpi_win_get_attr, MPI_WIN_GET_ATTR)                                               \
    SPELLINGS(X, pmpi_win_get_attr, PMPI_WIN_GET_ATTR) X(pmpir_win_get_attr_f08_)

#define FORTRAN_ENUMERATOR(symbol) FORTRAN_##symbol,
enum fortran_name { FORTRAN_NAMES(FORTRAN_ENUMERATOR) FORTRAN_NAME_COUNT };

INTERNAL const char *const fortran_names[FORTRAN_NAME_COUNT];
/* The first definition of each after ours. */
INTERNAL _Atomic any_function fortran_originals[FORTRAN_NAME_COUNT];

/* The addresses that are written into the symbol tables. */
struct entry_points {
    any_function direct[CALL_COUNT]; /* for the library's own MPI_X and PMPI_X */
    any_function fortran[FORTRAN_NAME_COUNT];
};

/* Does nothing unless an object has been loaded since the last time. Where calls would still go
 * past us, the process is marked as unchecked. */
void redirect_library(const struct entry_points *entries);

/* An address in the MPI library, or NULL. Fixed from the first MPI call on. */
INTERNAL _Atomic(const void *) in_library;

/* The library's own function in place of an entry of ours. Any other is given back. `first` is
 * where the search begins: the call, if that is known, or else 0. */
any_function unredirected(any_function function, enum call first);

/* Whether the name starts as all of our exports do, in C's spelling or in Fortran's. */
static inline bool has_mpi_prefix(const char *name) {
    name += *name == 'P' || *name == 'p';
    return (*name == 'M' || *name == 'm') && strncasecmp(name, "MPI", sizeof "MPI" - 1) == 0;
}
