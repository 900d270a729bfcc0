#include "checker/deadlock/reentry.h"

#include "checker/deadlock/thread_sleep.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/objects.h"
#include "state/thread_level.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>

enum hook {
    REPLACES_YIELD = 1,  /* which has no purpose but to do something else meanwhile */
    REPLACES_POLL = 2,   /* as a profiler may too */
    SWITCHES_STACKS = 4, /* as a coroutine that the library never runs may too */
    USES_USER_THREADS = 8,
    REGISTERS_CALLBACK = 16,
};

struct hook_names {
    enum hook hook;
    const char *names[16]; /* NULL ends them */
};

static const struct hook_names definitions[] = {
    {REPLACES_YIELD, {"sched_yield", "pthread_yield", "nanosleep", "usleep", "pthread_cond_wait"}},
    {REPLACES_POLL,
     {"pthread_mutex_lock", "poll", "ppoll", "select", "epoll_wait", "clock_gettime",
      "gettimeofday", "opal_progress", "ucp_worker_progress", "MPI_Recv", "MPI_Wait", "PMPI_Recv",
      "PMPI_Wait"}},
};

static const struct hook_names imports[] = {
    {SWITCHES_STACKS, {"makecontext", "swapcontext", "jump_fcontext"}},
    {USES_USER_THREADS, {"ABT_thread_yield", "qthread_yield_"}},
    {REGISTERS_CALLBACK,
     {"opal_progress_register", "opal_progress_register_lp", "ompi_grequestx_start",
      "MPIX_Grequest_start", "MPIX_Grequest_class_create", "MPIX_Async_start", "MPIX_Continue",
      "MPIX_Continueall"}},
};

struct search {
    unsigned hooks;
    bool is_past_libc; /* so that a definition replaces nothing */
};

static void note_import(const struct object *object, const struct import *import, void *hooks) {
    (void)object;
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        for (const char *const *name = imports[i].names; *name; name++)
            if (*import->name == **name && strcmp(import->name, *name) == 0)
                *(unsigned *)hooks |= imports[i].hook;
}

static bool search_object(const struct object *object, void *context) {
    struct search *search = context;
    const char *path = object->info.dlpi_name;
    enum code_owner owner = owner_of_module(path);
    search->is_past_libc |= is_c_library(path);
    /* OpenSSL switches stacks only inside its own calls, and Python loads it. */
    if (owner == CODE_OF_RUNTIME ||
        HAS_NAME_AMONG(path, MPI_BINDING_MODULES, "libcrypto", "linux-vdso"))
        return false;
    unsigned hooks = 0;
    object_visit_imports(object, ALL_IMPORTS, note_import, &hooks);
    for (size_t i = 0; !search->is_past_libc && i < COUNT_OF(definitions); i++)
        for (const char *const *name = definitions[i].names; *name; name++)
            if (object_find(object, *name))
                hooks |= definitions[i].hook;
    search->hooks |= owner == CODE_OF_LIBRARY ? hooks & USES_USER_THREADS : hooks;
    return false;
}

enum doubt doubt_from_hooks(void) {
    static uint64_t loads_searched;
    static struct search search;
    if (loads_searched != modules_ever_loaded()) {
        loads_searched = modules_ever_loaded();
        search = (struct search){0};
        objects_visit(search_object, &search);
    }
    if (search.hooks & REGISTERS_CALLBACK)
        return DOUBT_CALLBACK;
    bool concurrent = callers.level == LEVEL_MULTIPLE;
    bool switches =
        search.hooks & SWITCHES_STACKS && search.hooks & (REPLACES_YIELD | REPLACES_POLL);
    return switches || (concurrent && search.hooks & (REPLACES_YIELD | USES_USER_THREADS))
               ? DOUBT_USER_THREADS
               : DOUBT_NONE;
}

bool has_child_process(void) {
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* NULL unless it is the program's. Fortran's runtimes only print a backtrace and die. */
static const void *handler_of(int signal) {
    struct sigaction action;
    if (sigaction(signal, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return NULL;
    const char *path = module_path((const void *)action.sa_handler);
    if (path && (owner_of_module(path) != CODE_OF_PROGRAM ||
                 HAS_NAME_AMONG(path, "libgfortran", "libifcore")))
        return NULL;
    return (const void *)action.sa_handler;
}

static bool is_python(const struct object *object, void *unused) {
    (void)unused;
    return object_find(object, "PyErr_CheckSignals");
}

/* Python puts its handlers off until the call has returned. */
static bool is_handled_at_once(int signal) {
    const void *handler = handler_of(signal);
    return handler && !object_visit_at(handler, is_python, NULL);
}

static bool has_timer_with_handler(void) {
    static const int signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    struct itimerval timer;
    for (unsigned which = 0; which < COUNT_OF(signals); which++)
        if (getitimer(which, &timer) == 0 && timerisset(&timer.it_value) &&
            is_handled_at_once(signals[which]))
            return true;
    FILE *timers = fopen("/proc/self/timers", "re");
    bool has_any = false;
    for (char line[128]; timers && !has_any && fgets(line, sizeof line, timers);)
        has_any = strncmp(line, "signal:", strlen("signal:")) == 0 &&
                  is_handled_at_once((int)strtol(line + strlen("signal:"), NULL, 10));
    if (timers)
        fclose(timers);
    return has_any;
}

/* Only a thread that runs can cause these. */
static bool is_synchronous(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP || signal == SIGABRT || signal == SIGSYS || signal == SIGPIPE ||
           signal == SIGXFSZ;
}

enum doubt doubt_from_handlers(void) {
    if (has_timer_with_handler())
        return DOUBT_TIMER;
    for (int signal = has_child_process() ? 1 : NSIG; signal < NSIG; signal++)
        if (!is_synchronous(signal) && is_handled_at_once(signal))
            return DOUBT_CHILD;
    return DOUBT_NONE;
}

bool has_signal_handler(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        if (is_synchronous(signal) || !handler_of(signal))
            continue;
        /* Every Python process handles the user's interrupt, which is no step of the program. */
        if (signal != SIGINT || is_handled_at_once(signal) || has_child_process())
            return true;
    }
    return false;
}
