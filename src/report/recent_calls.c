#include "report/recent_calls.h"

#include "os/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

_Atomic(struct recent_calls *) all_recent_calls;
_Atomic bool recent_calls_are_mixed;

static pthread_key_t exit_key;
static bool has_exit_key;

static void leave_at_exit(void *recent) {
    known_recent_calls = NULL;
    ((struct recent_calls *)recent)->has_thread = false;
}

static void prepare(void) {
    has_exit_key = pthread_key_create(&exit_key, leave_at_exit) == 0;
}

static struct recent_calls *take_unused(void) {
    struct recent_calls *recent = all_recent_calls;
    while (recent && atomic_exchange(&recent->has_thread, true))
        recent = recent->next;
    if (recent || !(recent = calloc(1, sizeof *recent)))
        return recent;
    recent->has_thread = true;
    recent->next = all_recent_calls;
    while (!atomic_compare_exchange_weak(&all_recent_calls, &recent->next, recent))
        continue;
    return recent;
}

/* Without memory, threads share one list, which then tells nothing of buffers. */
struct recent_calls *recent_calls_enrol(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static struct recent_call none;
    static struct recent_calls fallback = {.latest = &none, .stack_floor = UINTPTR_MAX};
    const int saved_errno = errno;
    pthread_once(&once, prepare);
    struct recent_calls *recent = take_unused();
    if (recent) {
        recent->latest = &none;
        recent->stack_floor = thread_stack_bounds().low;
        recent->examined = recent->count;
        memset(recent->pending, 0, sizeof recent->pending);
    } else {
        recent_calls_are_mixed = true;
    }
    if (recent && has_exit_key)
        pthread_setspecific(exit_key, recent);
    errno = saved_errno;
    return known_recent_calls = recent ? recent : &fallback;
}
