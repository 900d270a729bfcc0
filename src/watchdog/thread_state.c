#include "watchdog/thread_state.h"

#include "base/modules.h"
#include "report/callsite.h"

#include <fnmatch.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

size_t read_carefully(void *copy, uintptr_t address, size_t size) {
    struct iovec here = {copy, size};
    struct iovec there = {(void *)address, size};
    ssize_t length = process_vm_readv((pid_t)thread_id(), &here, 1, &there, 1, 0);
    return length > 0 ? (size_t)length : 0;
}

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

bool sleep_is_the_librarys(const struct sleep *sleep) {
    static const char *const parts[] = {"libmpi.so*", "libmpich*",  "libmpi_abi*", "libopen-*",
                                        "mca_*",      "libmca_*",   "libpmi*",     "libuc[cmpst]*",
                                        "libevent*",  "libfabric*", "libpsm*",     "libhcoll*"};
    enum { LIBC_FRAMES_ROOM = 1024 };
    uintptr_t stack[(size_t)4 * LIBC_FRAMES_ROOM / sizeof(uintptr_t)] = {0};
    size_t size = read_carefully(stack, sleep->stack, LIBC_FRAMES_ROOM);
    const char *path = module_path(callsite_below_libc((const void *)sleep->address, stack, size));
    for (size_t i = 0; path && i < COUNT_OF(parts); i++)
        if (fnmatch(parts[i], base_name(path), 0) == 0)
            return true;
    return !path;
}
