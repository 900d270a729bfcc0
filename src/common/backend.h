/* What the preloaded library, or loader, and a back end know of each other. */
#pragma once

#include "common/calls.h"
#include "util/compiler.h"

#include <stdint.h>

/* From now on the calls that lead straight to `from` go to `to`. */
typedef void rerouter(enum call call, any_function from, any_function to);

struct loader {
    /* Where each of the program's calls goes next: another tool, or the library. */
    any_function next_layer[CALL_COUNT];
    /* The library's own PMPI functions, by call and by name. NULL for one that it lacks. */
    any_function library[CALL_COUNT];
    any_function (*find)(const char *name);
    rerouter *reroute;
    /* Why the process has no source of its loads and stores; or NULL. */
    const char *why_no_feed;
    /* For a wrapper: the other tool's function that its call goes on to, or NULL. */
    any_function (*tool_behind)(enum call call);
    /* A tool behind us intercepts an operation or a synchronisation call of windows. */
    bool tool_has_window_calls;
    bool tool_has_creation_calls; /* or one that makes a window, or attaches memory to one */
};

/* A window call of the library's that is not in our table. */
struct unknown_call {
    const char *reason;                  /* of the gap; the text lasts */
    bool is_operation;                   /* as a put is, and no MPI_Win_ call */
    uintptr_t arguments[MOST_ARGUMENTS]; /* past its last, anything */
};

struct backend {
    any_function wrappers[CALL_COUNT]; /* NULL where the call goes straight on */
    /* Runs after Fortran's MPI_Win_get_attr, which reaches no C entry point. */
    void (*correct_fortran_attribute)(const void *win, const void *key, void *value);
    /* Runs after everything else in exit(), and gives the status to exit with. */
    int (*at_exit)(int status);
    /* Whether a call that such a tool makes from its own `outer` call goes to the wrapper. */
    bool (*wants_call_of_tool)(enum call outer, enum call call, const uintptr_t *arguments);
    void (*before_unknown_call)(const struct unknown_call *call);
};

/* A back end may be added to an installation later, and must then agree on the tables above. */
#define CONTRACT_TERM(name, arity, ...) " " #name
#define BACKEND_CONTRACT RMAGUARD_VERSION ALL_CALLS(CONTRACT_TERM)
EXPORTED extern const char rmaguard_backend_contract[];

/* NULL if the library lacks something that the back end needs. */
EXPORTED const struct backend *rmaguard_open_backend(const struct loader *loader);
