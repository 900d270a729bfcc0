#include "checker/deadlock/thread_scan.h"

#include "checker/deadlock/reentry.h"
#include "checker/deadlock/thread_sleep.h"
#include "os/read_memory.h"

#include <dirent.h>
#include <stdlib.h>

/* A plain array of ids: a process has few threads, and they are scanned only during a stall. */
struct thread_list {
    uint32_t *ids;
    size_t count;
    bool is_whole;
};

static struct thread_list before_init;
static struct thread_list after_init;
static struct thread_list of_library;

static bool add_thread(struct thread_list *list, uint32_t id) {
    uint32_t *more = realloc(list->ids, (list->count + 1) * sizeof id);
    if (more) {
        list->ids = more;
        list->ids[list->count++] = id;
    }
    return more;
}

static struct thread_list list_threads(void) {
    struct thread_list list = {0};
    DIR *tasks = opendir("/proc/self/task");
    list.is_whole = tasks != NULL;
    for (const struct dirent *task = NULL; list.is_whole && (task = readdir(tasks));) {
        uint32_t id = (uint32_t)strtoul(task->d_name, NULL, 10);
        list.is_whole = !id || add_thread(&list, id);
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

void thread_scan_before_init(void) {
    if (!before_init.ids)
        before_init = list_threads();
}

void thread_scan_after_init(void) {
    if (before_init.is_whole)
        after_init = list_threads();
}

bool is_held_up(struct activity *activity) {
    /* Pointer authentication may have signed the copy on the stack. */
    const uintptr_t address_bits = (UINT64_C(1) << 48) - 1;
    uintptr_t returns_to = 0;
    if (read_memory(&returns_to, (uintptr_t)load_relaxed(activity->frame) + sizeof returns_to,
                    sizeof returns_to) &&
        (returns_to ^ (uintptr_t)load_relaxed(activity->returns_to)) & address_bits)
        return true;
    struct sleep sleep = sleep_of(activity->thread);
    uint64_t before = activity->seen.sleeps;
    activity->seen.sleeps = sleep.kind >= SLEEP_FOR_TIME ? sleep.stamp : 0;
    return before && activity->seen.sleeps == before;
}

static const struct activity *activity_of(const struct activity *activities, uint32_t thread) {
    while (activities && activities->thread != thread)
        activities = activities->next;
    return activities;
}

/* The answer is remembered, since a progress thread is seldom asleep, and only then can its stack
 * be walked. */
static bool is_the_librarys(uint32_t thread) {
    if (is_listed(&of_library, thread))
        return true;
    if (is_listed(&before_init, thread) || !is_listed(&after_init, thread))
        return false;
    struct sleep sleep = sleep_of(thread);
    return sleeper_of(&sleep) == SLEEPER_IS_LIBRARY && sleep_of(thread).stamp == sleep.stamp &&
           add_thread(&of_library, thread);
}

static enum doubt doubt_from(const struct activity *activity, uint32_t thread, uint64_t *stamp) {
    if (thread == thread_id() ||
        (activity ? activity_current(activity).wait_kind != IDLE : is_the_librarys(thread)))
        return DOUBT_NONE;
    struct sleep sleep = sleep_of(thread);
    if (sleep.kind == SLEEP_EXITED)
        return DOUBT_NONE;
    *stamp += sleep.stamp;
    /* In a call that we do not follow, Open MPI lets a thread sleep while another polls. */
    if (sleep.kind != SLEEP_FOR_THREAD || sleeper_of(&sleep) != SLEEPER_IS_PROGRAM)
        return DOUBT_THREAD;
    return has_signal_handler() ? DOUBT_SIGNAL : DOUBT_NONE;
}

enum doubt doubt_from_other_threads(const struct activity *activities, uint64_t *stamp) {
    struct thread_list threads = list_threads();
    enum doubt doubt = threads.is_whole ? DOUBT_NONE : DOUBT_THREAD;
    for (size_t i = 0; !doubt && i < threads.count; i++)
        doubt = doubt_from(activity_of(activities, threads.ids[i]), threads.ids[i], stamp);
    free(threads.ids);
    return doubt;
}

bool time_other_threads(const struct activity *activities, uint64_t *time) {
    struct thread_list threads = list_threads();
    for (const uint32_t *id = threads.ids; id && id < threads.ids + threads.count; id++)
        if (*id != thread_id() && !activity_of(activities, *id) && !is_the_librarys(*id))
            *time += processor_time_of(*id);
    free(threads.ids);
    return threads.is_whole;
}
