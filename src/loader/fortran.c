/* Fortran's MPI_Win_get_attr, the one call whose bindings go around the C interface. */
#include "base/message.h"
#include "base/modules.h"
#include "loader/binding.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef void get_attr_function(const void *win, const void *key, void *value, int *found,
                               int *error);

static get_attr_function *find_next(_Atomic(get_attr_function *) *cache, const char *name) {
    if (!PEEK(*cache))
        POKE(*cache, (get_attr_function *)next_symbol(name));
    if (!PEEK(*cache)) {
        say("the program called %s, which no loaded MPI library provides", name);
        abort();
    }
    return PEEK(*cache);
}

/* `error` is optional in mpi_f08. */
#define GET_ATTR(symbol)                                                                           \
    EXPORTED get_attr_function symbol;                                                             \
    void symbol(const void *win, const void *key, void *value, int *found, int *error) {           \
        static _Atomic(get_attr_function *) next;                                                  \
        find_next(&next, #symbol)(win, key, value, found, error);                                  \
        if (bound_backend() && (!error || *error == 0) && *found)                                  \
            bound_backend()->correct_fortran_attribute(win, key, value);                           \
    }

GET_ATTR(mpi_win_get_attr)
GET_ATTR(mpi_win_get_attr_)
GET_ATTR(mpi_win_get_attr__)
GET_ATTR(mpi_win_get_attr_f08_)
GET_ATTR(MPI_WIN_GET_ATTR)
GET_ATTR(pmpi_win_get_attr)
GET_ATTR(pmpi_win_get_attr_)
GET_ATTR(pmpi_win_get_attr__)
GET_ATTR(pmpi_win_get_attr_f08_)
GET_ATTR(pmpir_win_get_attr_f08_)
GET_ATTR(PMPI_WIN_GET_ATTR)
