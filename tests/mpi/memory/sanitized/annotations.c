/* What libraries tell the sanitizer in a build with -fsanitize=thread. A pipe, which gives no order
 * that rmaguard can see, makes one thread's store come before another's get. */
// run: checks=memory
#include "memory/common/accesses.h"

#include <pthread.h>
#include <sanitizer/tsan_interface.h>
#include <unistd.h>

typedef void annotation(const char *file, int line, void *object);
annotation AnnotateHappensBefore, AnnotateHappensAfter;
void AnnotateRWLockAcquired(const char *file, int line, void *lock, long writes);
void AnnotateRWLockReleased(const char *file, int line, void *lock, long writes);

enum way { MUTEX, HAPPENS_BEFORE, RW_LOCK, RELEASE, FIBER, FAILED_TRY, WAYS };

static long buffers[WAYS];
static char objects[WAYS];
static void *fiber;
static int turn[2];

static void visit_fiber(void) {
    void *own = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(fiber, 0);
    CHECK(own && __tsan_get_current_fiber() == fiber);
    __tsan_switch_to_fiber(own, 0);
}

static void lock(void *mutex, unsigned flags) {
    __tsan_mutex_pre_lock(mutex, flags);
    __tsan_mutex_post_lock(mutex, flags, 0);
}

static void *store_and_release(void *argument) {
    const enum way way = (enum way)(size_t)argument;
    STORE(buffers[way], 1); // site: store
    if (way == HAPPENS_BEFORE) {
        AnnotateHappensBefore(__FILE__, __LINE__, &objects[way]);
    } else if (way == RW_LOCK) {
        AnnotateRWLockReleased(__FILE__, __LINE__, &objects[way], 1);
    } else if (way == RELEASE) {
        __tsan_release(&objects[way]);
    } else if (way == FIBER) {
        visit_fiber();
    } else {
        lock(&objects[way], 0);
        __tsan_mutex_pre_unlock(&objects[way], 0);
        __tsan_mutex_post_unlock(&objects[way], 0);
    }
    CHECK(write(turn[1], "", 1) == 1);
    return NULL;
}

static void acquire(enum way way) {
    if (way == HAPPENS_BEFORE)
        AnnotateHappensAfter(__FILE__, __LINE__, &objects[way]);
    else if (way == RW_LOCK)
        AnnotateRWLockAcquired(__FILE__, __LINE__, &objects[way], 1);
    else if (way == RELEASE)
        __tsan_acquire(&objects[way]);
    else if (way == FIBER)
        visit_fiber();
    else
        lock(&objects[way],
             way == MUTEX ? 0 : __tsan_mutex_try_lock | __tsan_mutex_try_lock_failed);
}

SCENARIO(each_gives_order_but_a_failed_lock) {
    CHECK(pipe(turn) == 0);
    fiber = __tsan_create_fiber(0);
    MPI_Win_lock_all(0, win);
    for (enum way way = 0; way < WAYS; way++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, store_and_release, (void *)(size_t)way) == 0);
        CHECK(read(turn[0], &(char){0}, 1) == 1);
        acquire(way);
        if (way != FAILED_TRY)
            GET_INTO(buffers[way], 0);
        else
            GET_INTO(buffers[way], 1); // site: get
        MPI_Win_flush(peer, win);
        pthread_join(thread, NULL);
    }
    // expect: error result-buffer-accessed at=store with=get count=2
    MPI_Win_unlock_all(win);
    __tsan_destroy_fiber(fiber);
}
