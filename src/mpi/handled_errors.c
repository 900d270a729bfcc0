#include "mpi/handled_errors.h"

#include "mpi/library.h"
#include "util/words.h"

#include <pthread.h>

static struct next_calls beyond;
static _Thread_local int handled;

void handled_errors_note(int code) {
    handled = code;
}

static int take_error(int returned) {
    int error = returned == MPI_SUCCESS ? handled : returned;
    handled = MPI_SUCCESS;
    return error;
}

#define FAILING_CALLS(X) WINDOW_CALLS(X) X(Win_attach, 3) X(Win_detach, 2)

#define STEP(name, arity)                                                                          \
    static int checked_##name(PARAMETERS(arity)) {                                                 \
        handled = MPI_SUCCESS;                                                                     \
        return take_error((int)PASS_TO((any_function)beyond.name, arity));                         \
    }
FAILING_CALLS(STEP)

#define INSERT(name, arity)                                                                        \
    if (beyond.name)                                                                               \
        __atomic_store_n(&next_layer.name,                                                         \
                         (__typeof__(next_layer.name))(any_function)checked_##name,                \
                         __ATOMIC_RELEASE);

static void insert_steps(void) {
    pthread_mutex_lock(&next_layer_mutex);
    beyond = next_layer;
    FAILING_CALLS(INSERT)
    pthread_mutex_unlock(&next_layer_mutex);
}

void handled_errors_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!library_is_open_mpi())
        pthread_once(&once, insert_steps);
}
