/* One MPI call of the program's, as its wrapper, the observers and a window's implementation all
 * see it. Arguments are found by their roles in the table of calls.
 *
 * While a context's address stays within a wrapper and what it inlines, the compiler folds it away.
 * So a hot path gives other functions a copy, by WITH_COPY. */
#pragma once

#include "mpi/library.h"
#include "state/activity.h"
#include "util/words.h"

struct call_context {
    enum call id;
    word *arguments;       /* An observer may change them before the call goes on. */
    struct caller caller;  /* of the wrapper; set only in a copy, so read it with caller_of */
    struct window *window; /* once it is looked up or made; NULL if we do not know it */
    const struct operation *operation; /* once it is decoded */
};

typedef int call_handler(struct call_context *call);

/* In the wrapper itself: its name, and then all its arguments. */
#define CALL_CONTEXT(name, ...)                                                                    \
    (&(struct call_context){CALL_##name, (word[]){AS_WORDS(__VA_ARGS__)}, .window = NULL})

#define INFO_OF(call) (&call_table[(call)->id])
#define HAS_ROLE(call, role) (INFO_OF(call)->role != 0)
#define WORD_OF(call, role) ((call)->arguments[INFO_OF(call)->role - 1])
#define ARGUMENT_OF(call, type, role) ((type)WORD_OF(call, role))
#define ARGUMENT_OR(call, type, role, absent)                                                      \
    (HAS_ROLE(call, role) ? ARGUMENT_OF(call, type, role) : (absent))
#define LAST_ARGUMENT(call, type) ((type)(call)->arguments[INFO_OF(call)->arity - 1])

/* Inside the wrapper the caller is read anew at each use, which spares registers. A function that
 * has the wrapper's own context and is not inlined gets the wrapper, which call sites skip. */
INLINE struct caller caller_of(const struct call_context *call) {
    return call->caller.address ? call->caller : THIS_CALLER;
}

struct call_copy {
    struct call_context context;
    word arguments[MOST_ARGUMENTS];
};

INLINE struct call_context *call_copy(struct call_copy *copy, const struct call_context *call) {
    copy->context = (struct call_context){call->id, copy->arguments, caller_of(call), call->window,
                                          call->operation};
#pragma GCC unroll 13
    for (int i = 0; i < INFO_OF(call)->arity; i++)
        copy->arguments[i] = call->arguments[i];
    return &copy->context;
}

/* Calls `function` with a copy of the context, and any further arguments. */
#define WITH_COPY(function, call, ...)                                                             \
    __extension__({                                                                                \
        struct call_copy copy;                                                                     \
        (function)(call_copy(&copy, call), ##__VA_ARGS__);                                         \
    })

/* Where in the program the call was made. */
INLINE struct callsite site_of(const struct call_context *call) {
    return callsite_from(call->id, caller_of(call).address, caller_of(call).stack,
                         caller_of(call).frame);
}

/* As site_of, where the callers are of no use. */
INLINE struct callsite place_of(const struct call_context *call) {
    return callsite_place_from(call->id, caller_of(call).address, caller_of(call).stack);
}

/* As enter_at, for a call whose site is registered, and has not been needed so far. */
INLINE struct activity *enter_registered(const struct call_context *call, enum wait_kind wait_kind,
                                         uint64_t subject, int operand) {
    struct activity *activity = own_activity();
    const struct caller caller = caller_of(call);
    return activity_enter(activity, caller, wait_kind,
                          (struct callsite){caller.address, 0, call->id}, subject, operand);
}

INLINE struct activity *enter_waiting(const struct call_context *call, enum wait_kind wait_kind,
                                      uint64_t subject, int operand) {
    callsite_register(call->id, caller_of(call).address);
    return enter_registered(call, wait_kind, subject, operand);
}

#define STORED_ARGUMENT(n) call->arguments[(n)-1]
#define PASS_STORED(arity)                                                                         \
    case arity:                                                                                    \
        return (int)((word(*)(PARAMETERS(arity)))next)(REPEAT_##arity(STORED_ARGUMENT));

/* Makes the call in the next layer: another PMPI tool, or the library. */
INLINE int pass_on(const struct call_context *call) {
    any_function next = next_layer.of[call->id];
    /* clang-format off */
    switch (INFO_OF(call)->arity) {
        PASS_STORED(1) PASS_STORED(2) PASS_STORED(3) PASS_STORED(4) PASS_STORED(5) PASS_STORED(6)
        PASS_STORED(7) PASS_STORED(8) PASS_STORED(9) PASS_STORED(10) PASS_STORED(11)
        PASS_STORED(12) PASS_STORED(13)
    default:
        return ((int (*)(void))next)();
    }
    /* clang-format on */
}
