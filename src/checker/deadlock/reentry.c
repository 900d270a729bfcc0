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

struct hook_name {
    const char *name;
    enum hook hook;
};

static const struct hook_name definitions[] = {
    {"sched_yield", REPLACES_YIELD},
    {"pthread_yield", REPLACES_YIELD},
    {"nanosleep", REPLACES_YIELD},
    {"usleep", REPLACES_YIELD},
    {"pthread_cond_wait", REPLACES_YIELD},
    {"pthread_mutex_lock", REPLACES_POLL},
    {"poll", REPLACES_POLL},
    {"ppoll", REPLACES_POLL},
    {"select", REPLACES_POLL},
    {"epoll_wait", REPLACES_POLL},
    {"clock_gettime", REPLACES_POLL},
    {"gettimeofday", REPLACES_POLL},
    {"opal_progress", REPLACES_POLL},
    {"ucp_worker_progress", REPLACES_POLL},
    {"MPI_Recv", REPLACES_POLL},
    {"MPI_Wait", REPLACES_POLL},
    {"PMPI_Recv", REPLACES_POLL},
    {"PMPI_Wait", REPLACES_POLL},
};

static const struct hook_name imports[] = {
    {"makecontext", SWITCHES_STACKS},
    {"swapcontext", SWITCHES_STACKS},
    {"jump_fcontext", SWITCHES_STACKS},
    {"ABT_thread_yield", USES_USER_THREADS},
    {"qthread_yield_", USES_USER_THREADS},
    {"opal_progress_register", REGISTERS_CALLBACK},
    {"opal_progress_register_lp", REGISTERS_CALLBACK},
    {"ompi_grequestx_start", REGISTERS_CALLBACK},
    {"MPIX_Grequest_start", REGISTERS_CALLBACK},
    {"MPIX_Grequest_class_create", REGISTERS_CALLBACK},
    {"MPIX_Async_start", REGISTERS_CALLBACK},
    {"MPIX_Continue", REGISTERS_CALLBACK},
    {"MPIX_Continueall", REGISTERS_CALLBACK},
};

struct search {
    unsigned hooks;
    bool is_past_libc; /* so that a definition replaces nothing */
};

static void note_import(const struct object *object, const struct import *import, void *hooks) {
    (void)object;
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (*import->name == *imports[i].name && strcmp(import->name, imports[i].name) == 0)
            *(unsigned *)hooks |= imports[i].hook;
}

static bool search_object(const struct object *object, void *context) {
    /* OpenSSL switches stacks only inside its own calls, and Python loads it. */
    static const char *const harmless[] = {MPI_BINDING_MODULES, "libcrypto", "linux-vdso"};
    struct search *search = context;
    const char *path = object->info.dlpi_name;
    enum code_owner owner = owner_of_module(path);
    search->is_past_libc |= is_c_library(path);
    if (owner == CODE_OF_RUNTIME || has_name_among(path, harmless, COUNT_OF(harmless)))
        return false;
    unsigned hooks = 0;
    object_visit_imports(object, ALL_IMPORTS, note_import, &hooks);
    for (size_t i = 0; !search->is_past_libc && i < COUNT_OF(definitions); i++)
        if (object_find(object, definitions[i].name))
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
    static const char *const fatal[] = {"libgfortran", "libifcore"};
    struct sigaction action;
    if (sigaction(signal, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return NULL;
    const char *path = module_path((const void *)action.sa_handler);
    if (path &&
        (owner_of_module(path) != CODE_OF_PROGRAM || has_name_among(path, fatal, COUNT_OF(fatal))))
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

bool has_timer_with_handler(void) {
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

bool has_child_and_handler(void) {
    for (int signal = has_child_process() ? 1 : NSIG; signal < NSIG; signal++)
        if (!is_synchronous(signal) && is_handled_at_once(signal))
            return true;
    return false;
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
