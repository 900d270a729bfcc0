/* Which MPI call each thread is in. The thread leaves a few words; the watchdog reads them only
 * once they have stood still for a second, and works out the rest. */
#pragma once

#include "report/recent_calls.h"
#include "report/symbols/callsite.h"
#include "report/symbols/python_places.h"
#include "state/wait_dependency.h"

/* What a thread waits in, and so what `subject` and `operand` mean. */
enum wait_kind {
    IDLE,
    IN_DEPENDENCIES, /* `operand` is how many `dependencies` it has */
    IN_REQUEST,      /* `subject` is its handle */
    IN_ALL_REQUESTS, /* `subject` is the address of `operand` handles */
    IN_ANY_REQUEST,  /* as IN_ALL_REQUESTS */
    /* From here on, `subject` is a window's id and `operand` a target or ALL_TARGETS. */
    IN_ACCESS, /* an operation, flush, unlock, start or complete */
    IN_EXPOSURE,
    IN_WINDOW_COLLECTIVE,
    IN_SHARED_LOCK,
    IN_EXCLUSIVE_LOCK,
    IN_SERIALISER,         /* until another thread unlocks */
    IN_SERIALISER_BRIEFLY, /* until its turn, which comes by itself */
};

union current {
    uint64_t word;
    struct {
        uint16_t wait_kind;
        uint16_t call;
        int32_t operand;
    };
};

struct activity {
    _Atomic uint64_t current;
    _Atomic uint64_t serial; /* grows with each call */
    _Atomic uint64_t subject;
    _Atomic(const void *) address;
    _Atomic(const char *) stack;
    _Atomic(const void *) frame;
    _Atomic(const void *) returns_to;
    struct wait_dependency dependencies[2];
    uint64_t collectives; /* collective calls and fences, which only the thread itself reads */

    /* The MPI_Win_test that last failed, until its epoch is over. */
    _Atomic uint64_t polled_window;
    _Atomic(const void *) polled_at;
    _Atomic uint64_t polled_epoch;
    _Atomic uint64_t polls;

    /* The fields below need activities_lock. */
    uint32_t thread;
    _Atomic(const void *) *python_place; /* the thread's python_released_at */
    struct activity *next;
    struct last_sample {
        uint64_t serial;
        uint64_t since_ns;
        uint64_t sleeps;
        uint64_t polls;
        uint64_t polled_epoch;
        uint64_t last_poll_ns;
        uint64_t polling_since_ns;
    } seen; /* by the watchdog */
};

PRELOADED_THREAD_LOCAL(struct activity *, known_activity);

COLD struct activity *activity_enrol(void);

INLINE struct activity *own_activity(void) {
    return LIKELY(known_activity) ? known_activity : activity_enrol();
}

/* A function's return address, canonical frame address and frame pointer. */
struct caller {
    const void *address;
    const char *stack;
    const void *frame;
};

#define THIS_CALLER                                                                                \
    ((struct caller){__builtin_return_address(0), __builtin_dwarf_cfa(),                           \
                     __builtin_frame_address(0)})

/* The frame of `caller` must last for as long as the call. A call from a callback ends its outer
 * call's record, which errs towards a thread that can move. */
INLINE struct activity *activity_enter(struct activity *activity, struct caller caller,
                                       enum wait_kind wait_kind, struct callsite call,
                                       uint64_t subject, int operand) {
    union current current = {
        .wait_kind = (uint16_t)wait_kind, .call = (uint16_t)call.call, .operand = operand};
    struct recent_calls *recent = wait_kind < IN_ACCESS ? known_recent_calls : NULL;
    if (recent)
        store_relaxed(recent->other_waits, load_relaxed(recent->other_waits) + 1);
    store_relaxed(activity->subject, subject);
    store_relaxed(activity->address, call.address);
    store_relaxed(activity->stack, caller.stack);
    store_relaxed(activity->frame, caller.frame);
    store_relaxed(activity->returns_to, caller.address);
    store_relaxed(activity->serial, load_relaxed(activity->serial) + 1);
    /* Pairs with the acquire in activity_current. */
    atomic_store_explicit(&activity->current, current.word, memory_order_release);
    return activity;
}

/* For a message or a collective that waits for `first`. Any second dependency is in place. */
INLINE struct activity *enter_dependencies(struct caller caller, enum call call,
                                           struct wait_dependency first, int count) {
    callsite_register(call, caller.address);
    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0], first);
    return activity_enter(activity, caller, IN_DEPENDENCIES,
                          (struct callsite){caller.address, 0, call}, 0, count);
}

/* The function that this is inlined into must last for as long as the call. */
INLINE struct activity *enter_at(enum wait_kind wait_kind, struct callsite call, uint64_t subject,
                                 int operand) {
    return activity_enter(own_activity(), THIS_CALLER, wait_kind, call, subject, operand);
}

/* Returns `error`. */
INLINE int activity_leave(struct activity *activity, int error) {
    store_relaxed(activity->current, 0);
    return error;
}

static inline union current activity_current(const struct activity *activity) {
    return (union current){atomic_load_explicit(&activity->current, memory_order_acquire)};
}

INLINE void activity_note_poll(uint64_t window, const void *address) {
    struct activity *activity = own_activity();
    store_relaxed(activity->polled_window, window);
    store_relaxed(activity->polled_at, address);
    store_relaxed(activity->polls, load_relaxed(activity->polls) + 1);
}

INLINE void activity_end_polling(void) {
    struct activity *activity = own_activity();
    store_relaxed(activity->polled_window, 0);
    store_relaxed(activity->polled_epoch, load_relaxed(activity->polled_epoch) + 1);
}

/* For the lock serialiser, inside a lock that has been entered. */
static inline void activity_refine(enum wait_kind wait_kind) {
    union current current = known_activity ? activity_current(known_activity) : (union current){0};
    if (current.wait_kind < IN_SHARED_LOCK)
        return;
    current.wait_kind = (uint16_t)wait_kind;
    store_relaxed(known_activity->current, current.word);
}

/* The threads that have called MPI. None of them can exit until activities_unlock. */
struct activity *activities_lock(void);
void activities_unlock(void);

INTERNAL _Atomic bool activities_are_incomplete; /* there was no memory to follow some thread */
