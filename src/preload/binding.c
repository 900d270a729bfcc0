#include "preload/binding.h"

#include "os/dlerror_state.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/stderr.h"
#include "preload/engine.h"
#include "preload/families.h"
#include "report/unchecked.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t loading_process;
static const char *why_no_feed = "memory is not checked, since MPI was started by a constructor";

/* The folder has its last slash. Another library's constructor may start MPI before ours has run.
 */
static const char *own_folder(void) {
    static char path[PATH_MAX];
    if (!path[0] && realpath(module_path(path), path))
        path[base_name(path) - path] = '\0';
    return path;
}

static any_function find_call(const char *name, enum call first) {
    return in_library ? unredirected((any_function)module_symbol(in_library, name), first) : NULL;
}

static any_function find_in_library(const char *name) {
    return find_call(name, 0);
}

/* On failure `text` tells why. RTLD_LOCAL, because libunwind in the global scope replaces the C++
 * runtime's unwinder. */
static const struct backend *open_backend(const struct loader *loader, char *text, size_t size) {
    static char folder[PATH_MAX + sizeof "rmaguard"];
    snprintf(folder, sizeof folder, "%srmaguard", own_folder());
    if (!family_find_backend(in_library, folder, text, size))
        return NULL;
    void *handle = dlopen(text, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        snprintf(text, size, "%s", dlerror());
        return NULL;
    }
    const char *contract = dlsym(handle, "rmaguard_backend_contract");
    __typeof__(rmaguard_open_backend) *open = NULL;
    if (contract && strcmp(contract, BACKEND_CONTRACT) == 0)
        open = (__typeof__(open))dlsym(handle, "rmaguard_open_backend");
    const struct backend *opened = open ? open(loader) : NULL;
    if (!opened)
        snprintf(text, size, "%s",
                 open ? "it lacks functions of MPI 3"
                      : "the one that fits was built from another version of rmaguard");
    return opened;
}

/* Reached only by a program that found our symbol where, without us, it would have found none. */
#define MISSING(name, arity, ...)                                                                  \
    static int missing_##name(void) {                                                              \
        say("the program called MPI_" #name ", which no loaded MPI library provides");             \
        abort();                                                                                   \
    }
ALL_CALLS(MISSING)

#define MISSING_ENTRY(name, arity, ...) (any_function) missing_##name,
static const any_function missing[] = {ALL_CALLS(MISSING_ENTRY)};

static any_function first_of(any_function preferred, any_function fallback) {
    return preferred ? preferred : fallback;
}

/* Another tool's definition, in the global scope; or else `library`. */
static any_function find_next(enum call call, const char *name, any_function library) {
    any_function next = unredirected((any_function)dlsym(RTLD_NEXT, name), call);
    if (!in_library)
        return first_of(first_of(next, (any_function)next_symbol(name)), library);
    return next && next != library && !module_exports((const void *)next, LIBRARY_MARK) ? next
                                                                                        : library;
}

static void find_next_functions(struct routes *routes, struct loader *loader) {
    for (enum call call = 0; call < CALL_COUNT; call++) {
        any_function library = loader->library[call] = find_call(call_profiling_name(call), call);
        if (!library)
            library = first_of(find_call(call_name(call), call), missing[call]);
        routes->direct[call] = library;
        routes->plain[call] = find_next(call, call_name(call), library);
        routes->profiling[call] = find_next(call, call_profiling_name(call), library);
    }
}

void bind_routes(struct routes *routes, const struct entry_points *entries, rerouter *reroute) {
    static struct loader loader;
    static char why[PATH_MAX];
    loader.find = find_in_library;
    loader.reroute = reroute;
    loader.why_no_feed = why_no_feed;
    stderr_keep();
    struct dlerror_state saved = dlerror_set_aside();
    redirect_library(entries);
    bound_process = getpid();
    find_next_functions(routes, &loader);
    routes_describe(routes, &loader);
    bound_backend = open_backend(&loader, why, sizeof why);
    if (bound_backend) {
        routes_insert_backend(routes);
    } else {
        const void *mpi = in_library ? in_library : (const void *)routes->plain[CALL_Init];
        const char *path = mpi == missing[CALL_Init] ? "" : module_path(mpi);
        path = *path ? path : "this program";
        static char reason[2 * PATH_MAX];
        snprintf(reason, sizeof reason, "no back end for the MPI in %s: %s", path, why);
        unchecked_start(path, reason);
    }
    dlerror_restore(saved);
}

static void after_exit(int status, void *unused) {
    (void)unused;
    if ((bound_process ? bound_process : loading_process) != getpid()) /* a child of fork */
        return;
    int verdict = bound_backend ? bound_backend->at_exit(status) : status;
    if (verdict == status && !(bound_backend && status))
        verdict = unchecked_exit_status(status);
    if (verdict != status)
        exit(verdict); /* NOLINT(cert-env32-c): glibc goes on with the exit, at the new status */
}

void binding_start(int count, char **arguments) {
    loading_process = getpid();
    own_folder(); /* now: a relative LD_PRELOAD is lost if the program changes directory */
    if (!bound_process)
        why_no_feed = engine_enter(own_folder(), count, arguments);
    if (process_symbol(LIBRARY_MARK)) /* Shells and launchers keep their descriptors as they are. */
        stderr_keep();
    /* Registered before main's start-up code registers anything, this runs after every exit
     * handler and destructor. One from atexit would run with this library's destructors. */
    on_exit(after_exit, NULL);
}
