#include "watchdog/census.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>

struct thread_list {
    uint32_t *ids;
    size_t count;
    bool is_whole;
};

static struct thread_list before_init;
static struct thread_list after_init;

static struct thread_list list_threads(void) {
    struct thread_list list = {0};
    DIR *tasks = opendir("/proc/self/task");
    list.is_whole = tasks != NULL;
    for (const struct dirent *task = NULL; list.is_whole && (task = readdir(tasks));) {
        uint32_t id = (uint32_t)strtoul(task->d_name, NULL, 10);
        uint32_t *more = id ? realloc(list.ids, (list.count + 1) * sizeof id) : list.ids;
        list.is_whole = more || !id;
        if (id && more) {
            list.ids = more;
            list.ids[list.count++] = id;
        }
    }
    if (tasks)
        closedir(tasks);
    return list;
}

static bool is_listed(const struct thread_list *list, uint32_t id) {
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

void census_before_init(void) {
    if (!before_init.ids)
        before_init = list_threads();
}

void census_after_init(void) {
    if (before_init.is_whole)
        after_init = list_threads();
}

/* The first line of a thread's file that begins with `prefix`, less that. */
static bool read_line(uint32_t thread, const char *name, const char *prefix, char *line, int size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", thread, name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    if (file)
        fclose(file);
    if (found)
        memmove(line, line + strlen(prefix), strlen(line) - strlen(prefix) + 1);
    return found;
}

/* pthread_join does not say that its futex is private, so the mapping has to. */
static bool is_private_memory(uint64_t address) {
    FILE *maps = fopen("/proc/self/maps", "re");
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

enum { NUMBER, ADDRESS, OPERATION, VALUE, TIMEOUT, SYSCALL_WORDS };

/* False if it is running, or we may not know. */
static bool read_syscall(uint32_t thread, uint64_t *words) {
    char line[256];
    if (!read_line(thread, "syscall", "", line, sizeof line) || line[0] == 'r')
        return false;
    char *rest = line;
    for (int i = 0; i < SYSCALL_WORDS; i++)
        words[i] = strtoull(rest, &rest, 0);
    return true;
}

/* Changes whenever it has gone to sleep again. 0 if we may not know. */
static uint64_t read_sleeps(uint32_t thread) {
    char line[256];
    return read_line(thread, "status", "voluntary_ctxt_switches:", line, sizeof line)
               ? hash_text(thread, line)
               : 0;
}

/* Where a library that does not spin waits for its peers. */
static bool is_a_librarys_wait(uint64_t number) {
#ifdef SYS_poll
    if (number == SYS_poll || number == SYS_select || number == SYS_epoll_wait)
        return true;
#endif
    return number == SYS_futex || number == SYS_ppoll || number == SYS_pselect6 ||
           number == SYS_epoll_pwait;
}

bool is_held_up(uint32_t thread, uint64_t *sleeps) {
    uint64_t words[SYSCALL_WORDS];
    uint64_t before = *sleeps;
    *sleeps =
        read_syscall(thread, words) && !is_a_librarys_wait(words[NUMBER]) ? read_sleeps(thread) : 0;
    return before && *sleeps == before;
}

/* Its handler could post a semaphore. */
static bool is_timer_set(void) {
    struct itimerval timer;
    struct sigaction action;
    if (getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value) &&
        sigaction(SIGALRM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
        action.sa_handler != SIG_IGN)
        return true;
    FILE *timers = fopen("/proc/self/timers", "re");
    bool has_any = timers && fgetc(timers) != EOF;
    if (timers)
        fclose(timers);
    return has_any;
}

static bool is_parked(uint32_t thread, uint64_t *stamp) {
    char line[256];
    /* The main thread lingers after pthread_exit. */
    if (read_line(thread, "status", "State:\tZ", line, sizeof line))
        return true;
    uint64_t words[SYSCALL_WORDS];
    uint64_t sleeps = read_sleeps(thread);
    *stamp += sleeps;
    if (!sleeps || !read_syscall(thread, words) || is_timer_set())
        return false;
    uint64_t command = words[OPERATION] & (uint32_t)FUTEX_CMD_MASK;
    return words[NUMBER] == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           words[TIMEOUT] == 0 &&
           (words[OPERATION] & FUTEX_PRIVATE_FLAG || is_private_memory(words[ADDRESS]));
}

static bool needs_a_look(const struct activity *activities, uint32_t thread) {
    for (const struct activity *activity = activities; activity; activity = activity->next)
        if (activity->thread == thread)
            return activity_doing(activity).pursuit == IDLE;
    return thread != thread_id() &&
           (is_listed(&before_init, thread) || !is_listed(&after_init, thread));
}

bool others_are_parked(const struct activity *activities, uint64_t *stamp) {
    struct thread_list threads = list_threads();
    bool parked = threads.is_whole;
    for (size_t i = 0; parked && i < threads.count; i++)
        parked = !needs_a_look(activities, threads.ids[i]) || is_parked(threads.ids[i], stamp);
    free(threads.ids);
    return parked;
}
