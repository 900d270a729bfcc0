#include "watchdog/census.h"

#include "watchdog/thread_state.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

bool is_held_up(struct activity *activity) {
    /* Pointer authentication may have signed the copy on the stack. */
    const uintptr_t address_bits = (UINT64_C(1) << 48) - 1;
    uintptr_t returns_to = 0;
    if (read_carefully(&returns_to, (uintptr_t)PEEK(activity->frame) + sizeof returns_to,
                       sizeof returns_to) &&
        (returns_to ^ (uintptr_t)PEEK(activity->returns_to)) & address_bits)
        return true;
    struct sleep sleep = sleep_of(activity->thread);
    uint64_t before = activity->seen.sleeps;
    activity->seen.sleeps = sleep.kind == SLEEP_FOR_ANYTHING ? sleep.stamp : 0;
    return before && activity->seen.sleeps == before;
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

static bool can_act(const struct activity *activities, uint32_t thread, uint64_t *stamp) {
    while (activities && activities->thread != thread)
        activities = activities->next;
    if (thread == thread_id() || (activities && activity_doing(activities).pursuit != IDLE))
        return false;
    bool came_with_mpi =
        !activities && !is_listed(&before_init, thread) && is_listed(&after_init, thread);
    if (came_with_mpi && before_init.count == 1)
        return false;
    struct sleep sleep = sleep_of(thread);
    if (sleep.kind == SLEEP_EXITED)
        return false;
    /* One of the program's other threads may have started it meanwhile. */
    if (came_with_mpi && sleep.kind != SLEEP_NONE && sleep_is_the_librarys(&sleep))
        return false;
    *stamp += sleep.stamp;
    /* In a call that we do not follow, Open MPI lets it sleep while another thread polls for it. */
    return sleep.kind != SLEEP_FOR_THREAD || sleep_is_the_librarys(&sleep) || is_timer_set();
}

bool others_are_parked(const struct activity *activities, uint64_t *stamp) {
    struct thread_list threads = list_threads();
    bool parked = threads.is_whole;
    for (size_t i = 0; parked && i < threads.count; i++)
        parked = !can_act(activities, threads.ids[i], stamp);
    free(threads.ids);
    return parked;
}
