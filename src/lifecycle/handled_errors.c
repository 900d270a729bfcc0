#include "lifecycle/handled_errors.h"

#include "mpi/library.h"
#include "util/words.h"

static union next_calls beyond;
_Thread_local int error_was_handled;

static _Thread_local bool is_in_step;
static _Thread_local void (*due_after_call)(void);

bool run_after_call(void (*function)(void)) {
    due_after_call = is_in_step ? function : NULL;
    return is_in_step;
}

/* MPI_Win_call_errhandler has succeeded once its handler has returned. */
static int take_error(enum call call, int returned, bool was_in_step) {
    void (*due)(void) = due_after_call;
    due_after_call = NULL;
    is_in_step = was_in_step;
    if (due)
        due();
    int error =
        returned == MPI_SUCCESS && call != CALL_Win_call_errhandler ? error_was_handled : returned;
    error_was_handled = MPI_SUCCESS;
    return error;
}

#define STEP(name, arity, ...)                                                                     \
    static int checked_##name(PARAMETERS(arity)) {                                                 \
        const bool was_in_step = is_in_step;                                                       \
        is_in_step = true;                                                                         \
        error_was_handled = MPI_SUCCESS;                                                           \
        return take_error(CALL_##name, (int)PASS_TO(beyond.of[CALL_##name], arity), was_in_step);  \
    }
CALL_TABLE(STEP, STEP, SKIP_ROW)

#define STEP_ENTRY(name, ...) [CALL_##name] = (any_function)checked_##name,

/* The only change of next_layer after binding. Another thread may be making calls meanwhile. */
static void insert_steps(void) {
    static const any_function steps[CALL_COUNT] = {CALL_TABLE(STEP_ENTRY, STEP_ENTRY, SKIP_ROW)};
    beyond = next_layer;
    for (enum call call = 0; call < CALL_COUNT; call++)
        if (call_table[call].window || call_category_of(call) == CATEGORY_CREATION ||
            call == CALL_Win_free)
            __atomic_store_n(&next_layer.of[call], steps[call], __ATOMIC_RELEASE);
}

void keep_handled_errors(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, insert_steps);
}
