#include "lifecycle/error_handlers.h"

#include "checker/epochs/threads.h"
#include "checker/observer.h"
#include "checker/refusals/refusals.h"
#include "lifecycle/fatal_errors.h"
#include "lifecycle/handled_errors.h"
#include "report/limits.h"
#include "state/window_implementation.h"
#include "util/words.h"

/* Libraries pass one or two arguments of their own after the code. */
typedef void handler_function(void *object, int *code, ...);

/* Each function of the program's gets a trampoline of ours, so no handle needs following. */
static _Atomic(handler_function *) programs_functions[MOST_ERROR_HANDLERS];

static _Thread_local struct deferred {
    handler_function *function;
    uint64_t serial; /* of the call that failed */
    MPI_Win win;
    int code;
    word extras[2];
} deferred;

/* A handler is the program's own code, and may never come back to end the call. */
static void run(handler_function *function, void *object, int *code, const word extras[2]) {
    unsigned depth = observer_depth;
    observer_depth = 0;
    if (known_activity)
        activity_leave(known_activity, 0);
    restore_fatal_errors(0);
    function(object, code, extras[0], extras[1]);
    observer_depth = depth;
}

int run_deferred_handler(int error) {
    struct deferred due = deferred;
    deferred.function = NULL;
    if (!due.function || due.serial != load_relaxed(own_activity()->serial))
        return error;
    run(due.function, &due.win, &due.code, due.extras);
    return library_is_open_mpi() ? error : due.code; /* MPICH returns what the handler leaves. */
}

static bool defers_its_handler(enum call call) {
    return call_category_of(call) == CATEGORY_LOCK || call_category_of(call) == CATEGORY_UNLOCK ||
           call == CALL_Win_fence || call == CALL_Win_post || call == CALL_Win_start;
}

static void run_raised_handler(void) {
    struct deferred due = deferred;
    deferred.function = NULL;
    run(due.function, &due.win, &due.code, due.extras);
}

/* `object` may also be a communicator, or a C++ binding's, which is then no window that we know. */
static void handle(int place, void *object, int *code, const word extras[2]) {
    struct window *window = object ? find_window((uintptr_t) * (MPI_Win *)object) : NULL;
    refusal_in_handler(window, *code, false);
    const struct activity *activity = window ? own_activity() : NULL;
    const bool has_to_undo = window && defers_its_handler(activity_current(activity).call);
    const bool is_raised = window && *code != MPI_SUCCESS && *code == raising.error_class;
    if (is_raised && !has_to_undo)
        raising.handler = run_raised_handler;
    if (window && !has_to_undo && load_relaxed(window->collective_thread) == thread_id())
        end_sole_call(window);
    if (has_to_undo || is_raised)
        deferred = (struct deferred){programs_functions[place],
                                     load_relaxed(activity->serial),
                                     handle_of(window),
                                     *code,
                                     {extras[0], extras[1]}};
    else
        run(programs_functions[place], object, code, extras);
    error_was_handled = *code;
}

#define TRAMPOLINE(place)                                                                          \
    static void trampoline_##place(void *object, int *code, word first, word second) {             \
        handle(place, object, code, (word[]){first, second});                                      \
    }
NUMBERS_64(TRAMPOLINE)

any_function error_handler_for(any_function function) {
#define ENTRY(place) (any_function) trampoline_##place,
    static const any_function trampolines[] = {NUMBERS_64(ENTRY)};
    _Static_assert(COUNT_OF(trampolines) == MOST_ERROR_HANDLERS, "one for each place");
    if (!library_is_open_mpi())
        keep_handled_errors();
    for (int place = 0; function && WITHIN_LIMIT(ERROR_HANDLERS, place + 1); place++) {
        handler_function *known = NULL;
        if (atomic_compare_exchange_strong(&programs_functions[place], &known,
                                           (handler_function *)function) ||
            known == (handler_function *)function)
            return trampolines[place];
    }
    return function;
}
