#include "preload/fortran.h"

#include "os/stderr.h"
#include "preload/binding.h"
#include "preload/redirection.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef void get_attr_function(const void *win, const void *key, void *value, int *found,
                               int *error);

static get_attr_function *find_next(struct fortran_entry *entry) {
    if (!entry->next)
        redirect_library();
    if (!entry->next) {
        say("the program called %s, which no loaded MPI library provides", entry->name);
        abort();
    }
    return (get_attr_function *)entry->next;
}

/* `error` is optional in mpi_f08. */
#define GET_ATTR(symbol)                                                                           \
    static void own_##symbol(const void *win, const void *key, void *value, int *found,            \
                             int *error) {                                                         \
        find_next (&fortran_entries[FORTRAN_##symbol])(win, key, value, found, error);             \
        if (bound_backend() && (!error || *error == 0) && *found)                                  \
            bound_backend()->correct_fortran_attribute(win, key, value);                           \
    }                                                                                              \
    EXPORTED get_attr_function symbol __attribute__((alias("own_" #symbol)));
FORTRAN_NAMES(GET_ATTR)

#define ENTRY(symbol) {.name = #symbol, .ours = (any_function)own_##symbol},
struct fortran_entry fortran_entries[FORTRAN_NAME_COUNT] = {FORTRAN_NAMES(ENTRY)};
