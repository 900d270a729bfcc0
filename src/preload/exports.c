/* Each entry is one jump through a table, so a wrapper sees the program's own return address.
 *
 * A call has three entries, since a tool behind us must get it by the name that it came by. Each
 * entry's slot starts at a function that binds, so that the entry itself needs no test. */
#include "preload/exports.h"

#include "os/stderr.h"
#include "preload/binding.h"
#include "util/words.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic any_function plain[CALL_COUNT];
static _Atomic any_function profiling[CALL_COUNT];
static _Atomic any_function direct[CALL_COUNT];

static void reroute(enum call call, any_function from, any_function to) {
    _Atomic any_function *const slots[] = {&plain[call], &profiling[call], &direct[call]};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        atomic_compare_exchange_strong(slots[i], &(any_function){from}, to);
}

static void bind_once(void) {
    static struct routes routes;
    bind_routes(&routes, &entry_points, reroute);
    for (enum call call = 0; call < CALL_COUNT; call++) {
        atomic_store(&plain[call], routes.plain[call]);
        atomic_store(&profiling[call], routes.profiling[call]);
        atomic_store(&direct[call], routes.direct[call]);
    }
}

static COLD void bind(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    pthread_once(&once, bind_once);
    errno = saved;
}

#define ENTRY(symbol, table, call, arity)                                                          \
    static COLD word first_##symbol(PARAMETERS(arity)) {                                           \
        bind();                                                                                    \
        return PASS_TO(atomic_load(&(table)[call]), arity);                                        \
    }                                                                                              \
    word symbol(PARAMETERS(arity)) {                                                               \
        return PASS_TO(atomic_load_explicit(&(table)[call], memory_order_acquire), arity);         \
    }

/* Both names are exported, because Fortran bindings call PMPI_X. */
#define ENTRIES(name, arity, ...)                                                                  \
    EXPORTED word MPI_##name(PARAMETERS(arity));                                                   \
    EXPORTED word PMPI_##name(PARAMETERS(arity));                                                  \
    static word direct_##name(PARAMETERS(arity));                                                  \
    ENTRY(MPI_##name, plain, CALL_##name, arity)                                                   \
    ENTRY(PMPI_##name, profiling, CALL_##name, arity)                                              \
    ENTRY(direct_##name, direct, CALL_##name, arity)
ALL_CALLS(ENTRIES)

#define FIRST_PLAIN(name, arity, ...) (any_function) first_MPI_##name,
#define FIRST_PROFILING(name, arity, ...) (any_function) first_PMPI_##name,
#define FIRST_DIRECT(name, arity, ...) (any_function) first_direct_##name,
static _Atomic any_function plain[CALL_COUNT] = {ALL_CALLS(FIRST_PLAIN)};
static _Atomic any_function profiling[CALL_COUNT] = {ALL_CALLS(FIRST_PROFILING)};
static _Atomic any_function direct[CALL_COUNT] = {ALL_CALLS(FIRST_DIRECT)};

typedef void get_attr_function(const void *win, const void *key, void *value, int *found,
                               int *error);

/* `error` is optional in mpi_f08. */
INLINE void get_attr(enum fortran_name name, const void *win, const void *key, void *value,
                     int *found, int *error) {
    if (!fortran_originals[name])
        redirect_library(&entry_points);
    if (!fortran_originals[name]) {
        say("the program called %s, which no loaded MPI library provides", fortran_names[name]);
        abort();
    }
    ((get_attr_function *)fortran_originals[name])(win, key, value, found, error);
    if (bound_backend && (!error || *error == 0) && *found)
        bound_backend->correct_fortran_attribute(win, key, value);
}

#define GET_ATTR(symbol)                                                                           \
    static void own_##symbol(const void *win, const void *key, void *value, int *found,            \
                             int *error) {                                                         \
        get_attr(FORTRAN_##symbol, win, key, value, found, error);                                 \
    }                                                                                              \
    EXPORTED get_attr_function symbol __attribute__((alias("own_" #symbol)));
FORTRAN_NAMES(GET_ATTR)

#define DIRECT(name, arity, ...) (any_function) direct_##name,
#define OWN(symbol) (any_function) own_##symbol,
const struct entry_points entry_points = {{ALL_CALLS(DIRECT)}, {FORTRAN_NAMES(OWN)}};

/* AddressSanitizer refuses to start behind a preload that might replace malloc. We do not. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is theirs */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
