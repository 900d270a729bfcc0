#include "state/activity.h"

#include "state/thread_level.h"
#include "util/arithmetic.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { CACHE_LINE = 128 };

_Atomic bool activities_are_incomplete;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct activity *activities;
static pthread_key_t exit_key;
static bool has_exit_key;

struct activity *activities_lock(void) {
    pthread_mutex_lock(&mutex);
    return activities;
}

void activities_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void remove_at_exit(void *activity) {
    activities_lock();
    LL_DELETE(activities, (struct activity *)activity);
    activities_unlock();
    known_activity = NULL;
    free(activity);
}

static void lock_for_fork(void) {
    activities_lock();
}

static void prepare(void) {
    has_exit_key = pthread_key_create(&exit_key, remove_at_exit) == 0;
    /* A child's thread may exit, and has no watchdog to give the lock back. */
    pthread_atfork(lock_for_fork, activities_unlock, activities_unlock);
}

struct activity *activity_enrol(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static struct activity fallback;
    pthread_once(&once, prepare);
    struct activity *activity = aligned_alloc(CACHE_LINE, round_up(sizeof *activity, CACHE_LINE));
    if (!activity || !has_exit_key || pthread_setspecific(exit_key, activity) != 0) {
        free(activity);
        activities_are_incomplete = true;
        return known_activity = &fallback;
    }
    memset(activity, 0, sizeof *activity);
    activity->thread = thread_id();
    activity->python_place = &python_released_at;
    activities_lock();
    LL_PREPEND(activities, activity);
    activities_unlock();
    callers_note_thread();
    return known_activity = activity;
}
