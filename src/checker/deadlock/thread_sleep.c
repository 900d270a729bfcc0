#include "checker/deadlock/thread_sleep.h"

#include "os/clock.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/read_memory.h"
#include "os/unwinder.h"
#include "util/hash.h"

#include <fnmatch.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* The first line of a thread's file that begins with `prefix`. */
static bool read_line(uint32_t thread, const char *name, const char *prefix, char *line, int size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", thread, name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    if (file)
        fclose(file);
    return found;
}

/* pthread_join does not say that its futex is private, so the mapping has to. */
static bool is_private_memory(uint64_t address) {
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool is_private = false;
    while (maps && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16);
        if (start <= address && address < strtoull(rest + 1, &rest, 16))
            is_private = strlen(rest) > strlen(" rwx") && rest[strlen(" rwx")] == 'p';
    }
    if (maps)
        fclose(maps);
    free(line);
    return is_private;
}

enum { NUMBER, FUTEX_WORD, OPERATION, VALUE, TIMEOUT, STACK = 7, ADDRESS, SYSCALL_WORDS };

static enum sleep_kind kind_of(const uint64_t *words) {
    uint64_t command = words[OPERATION] & (uint32_t)FUTEX_CMD_MASK;
    switch (words[NUMBER]) {
    case SYS_futex:
        if ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && words[TIMEOUT] == 0 &&
            (words[OPERATION] & FUTEX_PRIVATE_FLAG || is_private_memory(words[FUTEX_WORD])))
            return SLEEP_FOR_THREAD;
        return SLEEP_FOR_EVENT;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
        return SLEEP_FOR_EVENT;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return SLEEP_FOR_TIME;
    default:
        return SLEEP_FOR_ANYTHING;
    }
}

struct sleep sleep_of(uint32_t thread) {
    char line[256];
    if (read_line(thread, "status", "State:\tZ", line, sizeof line))
        return (struct sleep){.kind = SLEEP_EXITED};
    if (!read_line(thread, "status", "voluntary_ctxt_switches:", line, sizeof line))
        return (struct sleep){.kind = SLEEP_NONE};
    uint64_t stamp = hash_text(thread, line);
    if (!read_line(thread, "syscall", "", line, sizeof line) || line[0] == 'r')
        return (struct sleep){.kind = SLEEP_NONE};
    uint64_t words[SYSCALL_WORDS];
    char *rest = line;
    for (int i = 0; i < SYSCALL_WORDS; i++)
        words[i] = strtoull(rest, &rest, 0);
    return (struct sleep){kind_of(words), stamp, words[STACK], words[ADDRESS]};
}

uint64_t processor_time_of(uint32_t thread) {
    /* Linux's clock for a thread id. pthread_getcpuclockid takes only a handle. */
    enum { ID_SHIFT = 3, SCHEDULER_TIME_OF_THREAD = 6 };
    struct timespec time = {0};
    clock_gettime((clockid_t)(~thread << ID_SHIFT | SCHEDULER_TIME_OF_THREAD), &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

enum code_owner owner_of_module(const char *path) {
    if (HAS_NAME_AMONG(path, C_LIBRARY_MODULES, "librmaguard", "libasan", "libtsan", "liblsan",
                       "libclang_rt") ||
        strcmp(path, module_path((const void *)owner_of_module)) == 0)
        return CODE_OF_RUNTIME;
    bool is_fabric_provider = fnmatch("lib*-fi.so", base_name(path), 0) == 0;
    return is_part_of_mpi(path) || HAS_NAME_AMONG(path, MPI_THREAD_MODULES) || is_fabric_provider
               ? CODE_OF_LIBRARY
               : CODE_OF_PROGRAM;
}

struct walk {
    bool is_in_library;
    enum sleeper sleeper; /* if there are no more frames */
};

static bool visit_frame(const struct unwound *frame, void *context) {
    struct walk *walk = context;
    const char *path = module_path(frame->address);
    if (path && owner_of_module(path) == CODE_OF_PROGRAM) {
        walk->sleeper = walk->is_in_library ? SLEEPER_IS_IN_CALL : SLEEPER_IS_PROGRAM;
        return true;
    }
    walk->is_in_library |= path && owner_of_module(path) == CODE_OF_LIBRARY;
    /* Every thread begins in the C library, so a walk that ends elsewhere has lost its way. */
    walk->sleeper =
        walk->is_in_library && is_c_library(path) ? SLEEPER_IS_LIBRARY : SLEEPER_IS_UNKNOWN;
    return !path;
}

static enum sleeper walk(const struct sleep *sleep, uintptr_t frame_pointer) {
    struct walk found = {0};
    unwind_at((const void *)sleep->address, (const void *)sleep->stack, (const void *)frame_pointer,
              visit_frame, &found);
    return found.sleeper;
}

/* The kernel does not tell the frame pointer. Where a walk needs it, each place that could hold a
 * frame record is tried. The true one is among them, so any that leads to the library prevails. */
enum sleeper sleeper_of(const struct sleep *sleep) {
    enum { BYTES_SEARCHED = 2048 };
    enum sleeper sleeper = sleep->address ? walk(sleep, 0) : SLEEPER_IS_UNKNOWN;
    if (sleeper != SLEEPER_IS_UNKNOWN)
        return sleeper;
    const void *returns_to = NULL;
    for (uintptr_t at = sleep->stack;
         sleeper <= SLEEPER_IS_PROGRAM && at < sleep->stack + BYTES_SEARCHED &&
         read_memory(&returns_to, at + sizeof at, sizeof returns_to);
         at += sizeof at) {
        enum sleeper found = module_path(returns_to) ? walk(sleep, at) : SLEEPER_IS_UNKNOWN;
        sleeper = found == SLEEPER_IS_UNKNOWN ? sleeper : found;
    }
    return sleeper;
}
