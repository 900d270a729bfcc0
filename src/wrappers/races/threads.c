#include "wrappers/races/threads.h"

#include "base/imports.h"
#include "base/modules.h"
#include "wrappers/races/layer.h"

#include <errno.h>
#include <stdlib.h>

/* X(name, what it does before the call, and after). Most name their object by their first argument.
 */
#define PTHREAD_HOOKS(X)                                                                           \
    LOCKS(X, pthread_mutex_, lock, trylock, timedlock, clocklock, unlock)                          \
    LOCKS(X, pthread_rwlock_, rdlock, tryrdlock, timedrdlock, clockrdlock, unlock)                 \
    ACQUIRES(X, pthread_rwlock_, wrlock, trywrlock, timedwrlock, clockwrlock)                      \
    LOCKS(X, sem_, wait, trywait, timedwait, clockwait, post)                                      \
    LOCKS(X, , pthread_spin_lock, pthread_spin_trylock, mtx_lock, mtx_trylock, mtx_unlock)         \
    X(mtx_timedlock, NOTHING, ACQUIRE)                                                             \
    X(pthread_spin_unlock, RELEASE, NOTHING)                                                       \
    ACQUIRES(X, , pthread_join, pthread_tryjoin_np, pthread_timedjoin_np, thrd_join)               \
    X(pthread_cond_wait, LEAVE_MUTEX, WAKE)                                                        \
    X(pthread_cond_timedwait, LEAVE_MUTEX, WAKE)                                                   \
    X(pthread_cond_clockwait, LEAVE_MUTEX, WAKE)                                                   \
    X(cnd_wait, LEAVE_MUTEX, WAKE)                                                                 \
    X(cnd_timedwait, LEAVE_MUTEX, WAKE)                                                            \
    X(pthread_cond_signal, RELEASE, NOTHING)                                                       \
    X(pthread_cond_broadcast, RELEASE, NOTHING)                                                    \
    X(pthread_barrier_wait, RELEASE, ACQUIRE)                                                      \
    X(pthread_once, RELEASE_TO_ALL, NOTHING) /* how a C++ promise is kept */

/* GCC's runtime. Which thread will run a region or a task is not known, so all come after its
 * start.
 */
#define OPENMP_HOOKS(X)                                                                            \
    X(GOMP_parallel, FORK, JOIN)                                                                   \
    X(GOMP_parallel_sections, FORK, JOIN)                                                          \
    X(GOMP_parallel_reductions, FORK, JOIN)                                                        \
    X(GOMP_parallel_loop_static, FORK, JOIN)                                                       \
    X(GOMP_parallel_loop_dynamic, FORK, JOIN)                                                      \
    X(GOMP_parallel_loop_guided, FORK, JOIN)                                                       \
    X(GOMP_parallel_loop_runtime, FORK, JOIN)                                                      \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, FORK, JOIN)                                         \
    X(GOMP_parallel_loop_nonmonotonic_guided, FORK, JOIN)                                          \
    X(GOMP_parallel_loop_nonmonotonic_runtime, FORK, JOIN)                                         \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, FORK, JOIN)                                   \
    X(GOMP_teams_reg, FORK, JOIN)                                                                  \
    X(GOMP_parallel_start, FORK, NOTHING)                                                          \
    X(GOMP_parallel_end, NOTHING, JOIN)                                                            \
    X(GOMP_barrier, ARRIVE, DEPART)                                                                \
    X(GOMP_barrier_cancel, ARRIVE, DEPART)                                                         \
    X(GOMP_loop_end, ARRIVE, DEPART)                                                               \
    X(GOMP_loop_end_cancel, ARRIVE, DEPART)                                                        \
    X(GOMP_sections_end, ARRIVE, DEPART)                                                           \
    X(GOMP_sections_end_cancel, ARRIVE, DEPART)                                                    \
    X(GOMP_single_copy_end, RELEASE_TO_ALL, NOTHING)                                               \
    X(GOMP_doacross_post, RELEASE_TO_ALL, NOTHING)                                                 \
    X(GOMP_task, START_TASK, NOTHING)                                                              \
    X(GOMP_taskloop, RELEASE_TO_ALL, ACQUIRE_ALL)                                                  \
    X(GOMP_taskloop_ull, RELEASE_TO_ALL, ACQUIRE_ALL)                                              \
    X(GOMP_taskwait, NOTHING, ACQUIRE_ALL)                                                         \
    X(GOMP_taskgroup_end, NOTHING, ACQUIRE_ALL)                                                    \
    X(GOMP_critical_start, NOTHING, ENTER_SECTION)                                                 \
    X(GOMP_critical_end, LEAVE_SECTION, NOTHING)                                                   \
    X(GOMP_ordered_start, NOTHING, ENTER_SECTION)                                                  \
    X(GOMP_ordered_end, LEAVE_SECTION, NOTHING)                                                    \
    X(GOMP_atomic_start, NOTHING, ENTER_SECTION)                                                   \
    X(GOMP_atomic_end, LEAVE_SECTION, NOTHING)                                                     \
    X(GOMP_critical_name_start, NOTHING, ACQUIRE)                                                  \
    X(GOMP_critical_name_end, RELEASE, NOTHING)                                                    \
    LOCKS(X, omp_, set_lock, test_lock, set_lock_, test_lock_, unset_lock)                         \
    LOCKS(X, omp_, set_nest_lock, test_nest_lock, set_nest_lock_, test_nest_lock_,                 \
          unset_nest_lock)                                                                         \
    X(omp_unset_lock_, RELEASE, NOTHING)                                                           \
    X(omp_unset_nest_lock_, RELEASE, NOTHING)

#define ACQUIRES(X, prefix, a, b, c, d)                                                            \
    X(prefix##a, NOTHING, ACQUIRE)                                                                 \
    X(prefix##b, NOTHING, ACQUIRE) X(prefix##c, NOTHING, ACQUIRE) X(prefix##d, NOTHING, ACQUIRE)
#define LOCKS(X, prefix, a, b, c, d, unlock)                                                       \
    ACQUIRES(X, prefix, a, b, c, d) X(prefix##unlock, RELEASE, NOTHING)

#define HOOKS(X) PTHREAD_HOOKS(X) OPENMP_HOOKS(X)

enum step {
    NOTHING,
    ACQUIRE,
    RELEASE,
    ACQUIRE_ALL,
    RELEASE_TO_ALL,
    LEAVE_MUTEX,
    WAKE,
    ENTER_SECTION,
    LEAVE_SECTION,
    FORK,
    JOIN,
    ARRIVE,
    DEPART,
    START_TASK,
};

struct hooked_call {
    word object;
    word mutex;
    word task_flags;
    uint64_t barriers; /* that had been passed when it arrived */
};

static int open_regions;
static uint64_t barriers_passed;
static const char unnamed_section;

/* The first to leave finds every other thread still at the barrier, and notes that for the rest.
 * With several teams the count says nothing. */
static void depart(struct strand *strand, const struct hooked_call *call) {
    if (open_regions > 1 || call->barriers == barriers_passed) {
        strand_acquire_all(strand);
        strand_release_to(strand, (uintptr_t)&barriers_passed);
        barriers_passed++;
    } else {
        strand_acquire_from(strand, (uintptr_t)&barriers_passed);
    }
}

static void take_step(struct strand *strand, enum step step, struct hooked_call *call) {
    enum { HAS_DEPENDENCES = 1 << 3 };
    open_regions += (step == FORK) - (step == JOIN);
    if (step == START_TASK && call->task_flags & HAS_DEPENDENCES)
        strands_assume_all_in_order();
    if (step == ACQUIRE || step == WAKE)
        strand_acquire_from(strand, call->object);
    if (step == WAKE)
        strand_acquire_from(strand, call->mutex);
    else if (step == RELEASE || step == LEAVE_MUTEX)
        strand_release_to(strand, step == RELEASE ? call->object : call->mutex);
    else if (step == ACQUIRE_ALL || step == JOIN)
        strand_acquire_all(strand);
    else if (step == RELEASE_TO_ALL || step == FORK || step == START_TASK)
        strand_release_to_all(strand);
    else if (step == ENTER_SECTION)
        strand_acquire_from(strand, (uintptr_t)&unnamed_section);
    else if (step == LEAVE_SECTION)
        strand_release_to(strand, (uintptr_t)&unnamed_section);
    else if (step == ARRIVE)
        call->barriers = barriers_passed;
    else if (step == DEPART)
        depart(strand, call);
}

static bool is_programs_call(void) {
    return !racing_depth && PEEK(races.is_on);
}

static void follow(enum step step, struct hooked_call *call) {
    if (step == NOTHING || !is_programs_call())
        return;
    int saved_errno = errno;
    racing_depth++;
    take_step(races_enter(), step, call);
    races_leave();
    racing_depth--;
    errno = saved_errno;
}

#define HOOK_ID(name, before, after) HOOK_##name,
enum { HOOKS(HOOK_ID) HOOK_pthread_create, HOOK_thrd_create, HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];

/* None has more arguments, and the spare ones do no harm. */
#define HOOK(name, before, after)                                                                  \
    static word hook_##name(PARAMETERS(11)) {                                                      \
        struct hooked_call call = {argument1, argument2, argument7, 0};                            \
        follow(before, &call);                                                                     \
        word result = PASS_TO(hooks[HOOK_##name].original, 11);                                    \
        follow(after, &call);                                                                      \
        return result;                                                                             \
    }
HOOKS(HOOK)

struct child {
    word (*routine)(word);
    word argument;
    struct strand *strand;
};

static word run_child(word argument) {
    struct child child = *(struct child *)argument;
    free((void *)argument);
    strand_adopt(child.strand);
    return child.routine(child.argument);
}

/* Puts run_child in place of the routine. */
static struct child *prepare_child(word *routine, word *argument) {
    struct child *child = is_programs_call() ? malloc(sizeof *child) : NULL;
    if (!child)
        return NULL;
    racing_depth++;
    *child = (struct child){(word(*)(word)) * routine, *argument, strand_fork(races_enter())};
    races_leave();
    racing_depth--;
    *routine = (word)run_child;
    *argument = (word)child;
    return child;
}

static word created(struct child *child, word result) {
    if (child && (int)result != 0) {
        strands_lock();
        if (child->strand)
            strand_retire(child->strand);
        strands_unlock();
        free(child);
    }
    return result;
}

static word hook_pthread_create(PARAMETERS(4)) {
    struct child *child = prepare_child(&argument3, &argument4);
    return created(child, PASS_TO(hooks[HOOK_pthread_create].original, 4));
}

static word hook_thrd_create(PARAMETERS(3)) {
    struct child *child = prepare_child(&argument2, &argument3);
    return created(child, PASS_TO(hooks[HOOK_thrd_create].original, 3));
}

#define HOOK_ENTRY(name, ...) {#name, (any_function)hook_##name, NULL},
static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY) HOOK_ENTRY(pthread_create, )
                                                   HOOK_ENTRY(thrd_create, )};

/* LLVM's and Intel's OpenMP, oneTBB, Argobots and Qthreads hand work over in ways that we cannot
 * see.
 */
static bool has_unknown_runtime(void) {
    static const char *const marks[] = {"__kmpc_fork_call", "TBB_runtime_interface_version",
                                        "ABT_init", "qthread_initialize"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (next_symbol(marks[i]))
            return true;
    return false;
}

void follow_threads(const void *caller) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t objects_seen;
    if (!strands.is_threaded || pthread_mutex_trylock(&mutex) != 0)
        return;
    uint64_t objects = modules_ever_loaded();
    if (objects != objects_seen) {
        objects_seen = objects;
        for (size_t i = 0; i < HOOK_COUNT; i++)
            if (!hooks[i].original)
                hooks[i].original = imports_definition(hooks[i].name);
        /* A runtime that was opened with RTLD_LOCAL cannot be followed either. */
        if (has_unknown_runtime() ||
            (!hooks[HOOK_GOMP_parallel].original && next_symbol("GOMP_parallel"))) {
            strands_lock();
            strands_assume_all_in_order();
            strands_unlock();
        }
    }
    imports_redirect(hooks, HOOK_COUNT, caller);
    pthread_mutex_unlock(&mutex);
}
