#include "mpi/handled_errors.h"

#include "mpi/library.h"
#include "util/words.h"

#include <pthread.h>

static union next_calls beyond;
static _Thread_local int handled;

void handled_errors_note(int code) {
    handled = code;
}

static int take_error(int returned) {
    int error = returned == MPI_SUCCESS ? handled : returned;
    handled = MPI_SUCCESS;
    return error;
}

#define STEP(name, arity, ...)                                                                     \
    static int checked_##name(PARAMETERS(arity)) {                                                 \
        handled = MPI_SUCCESS;                                                                     \
        return take_error((int)PASS_TO(beyond.of[CALL_##name], arity));                            \
    }
CALL_TABLE(STEP, SKIP_ROW, SKIP_ROW)

#define STEP_ENTRY(name, ...) [CALL_##name] = (any_function)checked_##name,

/* The only change of next_layer after binding. Another thread may be making calls meanwhile. */
static void insert_steps(void) {
    static const any_function steps[CALL_COUNT] = {CALL_TABLE(STEP_ENTRY, SKIP_ROW, SKIP_ROW)};
    beyond = next_layer;
    for (enum call call = 0; call < CALL_COUNT; call++)
        if (call_family_of(call) >= FAMILY_CREATION && call_family_of(call) <= FAMILY_SYNC)
            __atomic_store_n(&next_layer.of[call], steps[call], __ATOMIC_RELEASE);
}

void handled_errors_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!library_is_open_mpi())
        pthread_once(&once, insert_steps);
}
