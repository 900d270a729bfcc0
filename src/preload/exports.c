/* The MPI names. Each is one jump, so a wrapper sees the program's own return address. */
#include "preload/exports.h"

#include "preload/binding.h"
#include "util/words.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static _Atomic any_function plain[CALL_COUNT];
static _Atomic any_function profiling[CALL_COUNT];
static _Atomic any_function direct[CALL_COUNT];

static void bind_once(void) {
    static struct routes routes;
    bind_routes(&routes);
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

#define DIRECT(name, arity, ...) (any_function) direct_##name,
const any_function direct_entries[CALL_COUNT] = {ALL_CALLS(DIRECT)};

/* AddressSanitizer refuses to start behind a preload that might replace malloc. We do not. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is theirs */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
