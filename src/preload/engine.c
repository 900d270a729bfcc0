#include "preload/engine.h"

#include "common/options.h"
#include "instrument/feed.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "preload/avx512_code.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef VALGRIND_PRELOAD
#define VALGRIND_PRELOAD ""
#endif

#define OR_REBUILD ", or build the program with -fsanitize=thread"

static bool is_this_program(const char *path) {
    struct stat own;
    struct stat named;
    return path && strchr(path, '/') && stat("/proc/self/exe", &own) == 0 &&
           stat(path, &named) == 0 && own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

/* The program by the name that it was called, if possible: an interpreter finds its environment
 * from that. */
static const char *own_program(const char *called) {
    static char path[PATH_MAX];
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (is_this_program(called) || is_this_program(executed))
        return is_this_program(called) ? called : executed;
    return realpath("/proc/self/exe", path) ? path : called;
}

static const char *preloads(void) {
    const char *list = getenv("LD_PRELOAD");
    return list ? list : "";
}

static const char *replace_sanitizer(const char *folder, char **arguments, const void *runtime) {
    char *stand_in = NULL;
    char *list = NULL;
    char *before = strdup(preloads());
    const char *file = base_name(module_path(runtime)); /* none if it is part of the program */
    if (before && *file && asprintf(&stand_in, "%srmaguard/%s", folder, file) > 0 &&
        access(stand_in, R_OK) == 0 && !strstr(before, stand_in) &&
        asprintf(&list, "%s:%s", stand_in, before) > 0 && setenv("LD_PRELOAD", list, true) == 0) {
        execv(own_program(arguments[0]), arguments);
        setenv("LD_PRELOAD", before, true);
    }
    free(list);
    free(stand_in);
    free(before);
    return "memory is not checked, since the program has ThreadSanitizer's own runtime: link it "
           "with -lrmaguard-tsan in place of -fsanitize=thread";
}

/* Valgrind would give the program no more than 16 MiB. */
static const char *stack_option(void) {
    static char option[64];
    const rlim_t largest = (rlim_t)8 << 30;
    struct rlimit limit = {largest, largest};
    getrlimit(RLIMIT_STACK, &limit);
    snprintf(option, sizeof option, "--main-stacksize=%ju",
             (uintmax_t)(limit.rlim_cur < largest ? limit.rlim_cur : largest));
    return option;
}

/* With fair scheduling, a thread that spins lets the others run. */
static const char *start_valgrind(const char *folder, size_t count, char **arguments) {
    const char *const options[] = {"--tool=rmaguard",         "--quiet",
                                   "--command-line-only=yes", "--vgdb=no",
                                   "--fair-sched=try",        "--max-threads=1024",
                                   "--read-inline-info=no",   stack_option()};
    char engine[PATH_MAX];
    snprintf(engine, sizeof engine, "%srmaguard/memory-engine", folder);
    if (access(engine, X_OK) != 0)
        return "memory is not checked, since rmaguard has no engine: install the valgrind and "
               "pkg-config packages and build rmaguard again" OR_REBUILD;
    if (access(VALGRIND_PRELOAD, R_OK) != 0)
        return "memory is not checked, since " VALGRIND_PRELOAD
               " is missing: install the valgrind package" OR_REBUILD;
    static char refusal[PATH_MAX];
    const char *file = object_that_needs_avx512(folder);
    if (file) {
        snprintf(refusal, sizeof refusal,
                 "memory is not checked, since Valgrind cannot run the AVX-512 code in %s: build "
                 "that without -march=native" OR_REBUILD,
                 *file ? base_name(file) : "the program");
        return refusal;
    }
    const char **line = calloc(count + COUNT_OF(options) + 2, sizeof *line);
    if (line && setenv("VALGRIND_LAUNCHER", engine, true) == 0) {
        /* Neither feature works under Valgrind, and each would say so on every rank. */
        setenv("HWLOC_COMPONENTS", "-x86", false);
        setenv("UCX_SYSV_HUGETLB_MODE", "no", false);
        line[0] = engine;
        memcpy(line + 1, options, sizeof options);
        memcpy(line + 1 + COUNT_OF(options), arguments, count * sizeof *line);
        line[1 + COUNT_OF(options)] = own_program(arguments[0]);
        execv(engine, (char **)line);
        unsetenv("VALGRIND_LAUNCHER");
    }
    free(line);
    return "memory is not checked, since the engine could not be started";
}

static bool was_started_by_exec(void) {
    const char *process = getenv(PROCESS_VARIABLE);
    return process && strtol(process, NULL, 10) == getpid();
}

const char *engine_enter(const char *folder, int count, char **arguments) {
    struct options options = options_default();
    struct option_error ignored; /* MPI_Init tells of it. */
    options_read_environment(&options, &ignored);
    if (options.checks < CHECKS_MEMORY || process_symbol(FEED_SYMBOL))
        return NULL;
    if (strstr(preloads(), "vgpreload"))
        return "memory is not checked, since the program runs under another Valgrind tool";
    if (!process_symbol(LIBRARY_MARK) && !was_started_by_exec())
        return "memory is not checked, since the program loaded MPI after it had started: put "
               "`rmaguard exec --` between the launcher and the program";
    if (!getauxval(AT_BASE) || !arguments || !arguments[0])
        return "memory is not checked, since the program was started through ld.so";
    if (process_symbol("__asan_init") || process_symbol("__msan_init"))
        return "memory is not checked, since Valgrind cannot run a program with this sanitizer: "
               "build it without" OR_REBUILD;
    const void *runtime = process_symbol("__tsan_init");
    return runtime ? replace_sanitizer(folder, arguments, runtime)
                   : start_valgrind(folder, (size_t)count, arguments);
}
