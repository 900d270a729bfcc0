#include "checker/races/threads/pthreads.h"

#include "checker/races/accesses/libc_calls.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/threads/gcc_openmp.h"
#include "checker/races/threads/llvm_openmp.h"
#include "checker/races/threads/teams.h"
#include "os/modules.h"
#include "os/objects.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* clang-format off */
/* X(name, what comes before the call, and after). Most name their object first. */
#define PTHREAD_HOOKS(X)                                                                           \
    LOCKS(X, pthread_mutex_, lock, trylock, timedlock, clocklock, unlock)                          \
    LOCKS(X, pthread_rwlock_, rdlock, tryrdlock, timedrdlock, clockrdlock, unlock)                 \
    ACQUIRES(X, pthread_rwlock_, wrlock, trywrlock, timedwrlock, clockwrlock)                      \
    LOCKS(X, sem_, wait, trywait, timedwait, clockwait, post)                                      \
    LOCKS(X, , pthread_spin_lock, pthread_spin_trylock, mtx_lock, mtx_trylock, mtx_unlock)         \
    X(mtx_timedlock, SUBMIT, ACQUIRE) X(pthread_spin_unlock, RELEASE, NOTHING)                     \
    ACQUIRES(X, , pthread_join, pthread_tryjoin_np, pthread_timedjoin_np, thrd_join)               \
    X(pthread_cond_wait, LEAVE_MUTEX, WAKE) X(pthread_cond_timedwait, LEAVE_MUTEX, WAKE)           \
    X(pthread_cond_clockwait, LEAVE_MUTEX, WAKE)                                                   \
    X(cnd_wait, LEAVE_MUTEX, WAKE) X(cnd_timedwait, LEAVE_MUTEX, WAKE)                             \
    X(pthread_cond_signal, RELEASE, NOTHING) X(pthread_cond_broadcast, RELEASE, NOTHING)           \
    X(pthread_barrier_wait, RELEASE, ACQUIRE)                                                      \
    X(__cxa_guard_release, RELEASE_TO_ALL, NOTHING)                                                \
    X(pthread_once, RELEASE_TO_ALL, RELEASE_TO_ALL) /* how a C++ promise is kept */

/* What starts or waits for work is in gcc_openmp.c and llvm_openmp.c. */
#define OPENMP_HOOKS(X)                                                                            \
    X(GOMP_parallel_start, assume_threads_in_order(), NOTHING)                                     \
    X(GOMP_single_copy_start, SUBMIT, NOTHING) X(GOMP_single_copy_end, RELEASE_TO_ALL, NOTHING)    \
    X(GOMP_doacross_post, RELEASE_TO_ALL, NOTHING)                                                 \
    X(__kmpc_doacross_post, RELEASE_TO_ALL, NOTHING)                                               \
    X(__kmpc_critical, SUBMIT, ENTER_NAMED) X(__kmpc_critical_with_hint, SUBMIT, ENTER_NAMED)      \
    X(__kmpc_end_critical, LEAVE_NAMED, NOTHING)                                                   \
    X(__kmpc_ordered, SUBMIT, ENTER_SECTION) X(__kmpc_end_ordered, LEAVE_SECTION, NOTHING)         \
    X(__kmpc_reduce, LEAVE_SECTION, ENTER_SECTION)                                                 \
    X(__kmpc_reduce_nowait, LEAVE_SECTION, ENTER_SECTION)                                          \
    X(__kmpc_end_reduce, LEAVE_SECTION, ENTER_SECTION)                                             \
    X(__kmpc_end_reduce_nowait, LEAVE_SECTION, NOTHING)                                            \
    X(GOMP_critical_start, SUBMIT, ENTER_SECTION) X(GOMP_critical_end, LEAVE_SECTION, NOTHING)     \
    X(GOMP_ordered_start, SUBMIT, ENTER_SECTION) X(GOMP_ordered_end, LEAVE_SECTION, NOTHING)       \
    X(GOMP_atomic_start, SUBMIT, ENTER_SECTION) X(GOMP_atomic_end, LEAVE_SECTION, NOTHING)         \
    X(GOMP_critical_name_start, SUBMIT, ACQUIRE) X(GOMP_critical_name_end, RELEASE, NOTHING)       \
    LOCKS(X, omp_, set_lock, test_lock, set_lock_, test_lock_, unset_lock)                         \
    LOCKS(X, omp_, set_nest_lock, test_nest_lock, set_nest_lock_, test_nest_lock_,                 \
          unset_nest_lock)                                                                         \
    X(omp_unset_lock_, RELEASE, NOTHING) X(omp_unset_nest_lock_, RELEASE, NOTHING)

#define ACQUIRES(X, prefix, a, b, c, d)                                                            \
    X(prefix##a, SUBMIT, ACQUIRE)                                                                  \
    X(prefix##b, SUBMIT, ACQUIRE) X(prefix##c, SUBMIT, ACQUIRE) X(prefix##d, SUBMIT, ACQUIRE)
#define LOCKS(X, prefix, a, b, c, d, unlock)                                                       \
    ACQUIRES(X, prefix, a, b, c, d) X(prefix##unlock, RELEASE, NOTHING)

#define HOOKS(X) PTHREAD_HOOKS(X) OPENMP_HOOKS(X)
/* clang-format on */

static const char unnamed_section;

static void release(word object) {
    BEFORE (thread)
        thread_release_to(thread, object);
}

static void release_to_all(void) {
    BEFORE (thread)
        thread_release_to_all(thread);
}

/* `mutex` is 0, or that of a condition variable. */
static void acquire(word object, word mutex) {
    AFTER (thread) {
        thread_acquire_from(thread, object);
        if (mutex)
            thread_acquire_from(thread, mutex);
    }
}

#define NOTHING
#define SUBMIT submit_accesses()
#define ACQUIRE acquire(argument1, 0)
#define RELEASE release(argument1)
#define RELEASE_TO_ALL release_to_all()
#define LEAVE_MUTEX release(argument2)
#define WAKE acquire(argument1, argument2)
#define ENTER_SECTION acquire((word)&unnamed_section, 0)
#define LEAVE_SECTION release((word)&unnamed_section)
#define ENTER_NAMED acquire(argument3, 0)
#define LEAVE_NAMED release(argument3)

enum { HOOKS(HOOK_ID) HOOK_pthread_create, HOOK_thrd_create, HOOK_syscall, HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];

HOOKS(HOOK_BETWEEN)

/* The latches, semaphores and atomic waits of C++ end in a futex, if they have to sleep. */
static word hook_syscall(PARAMETERS(7)) {
    if (argument1 != SYS_futex || is_in_runtime((word)__builtin_return_address(0)))
        return ORIGINAL(syscall, 7);
    const int command = (int)argument3 & FUTEX_CMD_MASK;
    const bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    if (waits)
        submit_accesses();
    else if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        release(argument2);
    word result = ORIGINAL(syscall, 7);
    if (waits)
        acquire(argument2, 0);
    return result;
}

/* Only rebuilt code tells of its atomics. */
static void follow_atomic(enum atomic_step step, uintptr_t address) {
    if (!watches_threads)
        return;
    BEFORE (thread)
        (step == BEFORE_ATOMIC_STORE ? thread_release_to : thread_acquire_from)(thread, address);
}

struct child {
    word (*function)(word);
    word argument;
    struct thread_state *thread;
};

static word run_child(word argument) {
    struct child child = *(struct child *)argument;
    free((void *)argument);
    thread_adopt(child.thread);
    submit_accesses();
    return child.function(child.argument);
}

/* Puts run_child in place of the thread's start function. */
static struct child *prepare_child(word *function, word *argument) {
    struct child *child = is_programs_call() ? malloc(sizeof *child) : NULL;
    if (!child)
        return NULL;
    *child = (struct child){(word(*)(word)) * function, *argument, NULL};
    BEFORE (thread) {
        child->thread = thread_fork(thread);
        watch_all_memory();
    }
    *function = (word)run_child;
    *argument = (word)child;
    return child;
}

static word created(struct child *child, word result) {
    if (child && (int)result != 0) {
        thread_states_lock();
        if (child->thread)
            thread_retire(child->thread);
        thread_states_unlock();
        free(child);
    }
    return result;
}

static word hook_pthread_create(PARAMETERS(4)) {
    if (is_in_allocator((word)__builtin_return_address(0)))
        return ORIGINAL(pthread_create, 4);
    struct child *child = prepare_child(&argument3, &argument4);
    return created(child, ORIGINAL(pthread_create, 4));
}

static word hook_thrd_create(PARAMETERS(3)) {
    struct child *child = prepare_child(&argument2, &argument3);
    return created(child, ORIGINAL(thrd_create, 3));
}

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY) HOOK_ENTRY(pthread_create, )
                                                   HOOK_ENTRY(thrd_create, ) HOOK_ENTRY(syscall, )};

/* oneTBB, Argobots and Qthreads hand work over in ways that we cannot see. Nor can a runtime be
 * followed that was opened with RTLD_LOCAL. */
static bool has_unknown_runtime(bool follows_llvm) {
    static const char *const marks[] = {"TBB_runtime_interface_version", "ABT_init",
                                        "qthread_initialize"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (process_symbol(marks[i]))
            return true;
    return (!follows_llvm && process_symbol("__kmpc_fork_call")) ||
           (!hooks[HOOK_GOMP_critical_start].original && process_symbol("GOMP_critical_start"));
}

void follow_threads(const void *caller) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t objects_seen;
    static const void *caller_seen;
    if (!thread_states.is_threaded || pthread_mutex_trylock(&mutex) != 0)
        return;
    uint64_t objects = modules_ever_loaded();
    if (objects != objects_seen || !same_module(caller, caller_seen)) {
        objects_seen = objects;
        caller_seen = caller;
        bool sees_all_locks = hooks_find_runtimes();
        hooks_install(hooks, HOOK_COUNT, caller);
        follow_gcc_openmp(caller);
        if (has_unknown_runtime(follow_llvm_openmp(caller)) || !sees_all_locks) {
            thread_states_lock();
            thread_states_assume_all_in_order();
            thread_states_unlock();
        }
        if (feed) {
            follow_libc_calls(caller);
            feed->on_atomic = follow_atomic;
        }
    }
    pthread_mutex_unlock(&mutex);
}
