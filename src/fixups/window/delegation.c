#include "fixups/window/delegation.h"

#include "fixups/library/window.h"
#include "os/modules.h"
#include "util/arithmetic.h"

#include <limits.h>

/* With MPI_MODE_NOCHECK the call waits for nobody. */
static void open_library_epoch(struct shared_window *shared) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (shared->has_library_epoch)
        return;
    pthread_mutex_lock(&mutex);
    if (!shared->has_library_epoch)
        shared->has_library_epoch =
            library.Win_lock_all(MPI_MODE_NOCHECK, shared->handle) == MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
}

void delegation_start(struct shared_window *shared) {
    static const _Atomic uint64_t never_matches;
    delegation_obstacle(shared);
    shared->load_count = load_relaxed(load_counter) ? load_relaxed(load_counter) : &never_matches;
}

/* A slower thread may store an older count, which only closes the fast path again. */
enum obstacle delegation_obstacle(struct shared_window *shared) {
    uint64_t loads = modules_ever_loaded();
    if (LIKELY(shared->examined_at == loads) || shared->obstacle)
        return shared->obstacle;
    /* A stand-in has none of the memory, and its library would have refused the window. */
    enum obstacle obstacle =
        shared->handle_kind == HANDLE_STAND_IN ? OBSTACLE_NONE : loaded_obstacle();
    if (obstacle) {
        shared->obstacle = obstacle;
        return obstacle;
    }
    for (int rank = 0; rank < shared->size; rank++)
        if (segment_is_here(&shared->segments[rank]))
            store_relaxed(shared->segments[rank].direct_copies_at, loads);
    if (!shared->spans_hosts)
        store_relaxed(shared->direct_updates_at, loads);
    shared->examined_at = loads;
    return OBSTACLE_NONE;
}

int delegate_as_it_is(struct call_context *call) {
    struct shared_window *shared = call->window->shared;
    int target = ARGUMENT_OF(call, int, target);
    struct call_copy copy;
    struct call_context *shifted = call_copy(&copy, call);
    word *displacement = &WORD_OF(shifted, target) + 1;
    if (shared->lead && window_has_rank(call->window, target) && (MPI_Aint)*displacement >= 0)
        *displacement = *displacement * (word)shared->segments[target].unit + (word)shared->lead;
    open_library_epoch(shared);
    return library_implementation.operate(shifted, OPERATION_HAS_EPOCH);
}

/* Other ranks may still update the target directly, and the library's atomics know nothing of ours.
 * So an accumulate holds its target until it is complete. */
int delegate(struct call_context *call, const struct operation *operation) {
    struct shared_window *shared = call->window->shared;
    if (operation_accumulates(operation))
        control_begin_bulk(&shared->control, operation->target);
    int error = delegate_as_it_is(call);
    if (!operation_accumulates(operation))
        return error;
    if (error == MPI_SUCCESS)
        error = library.Win_flush(operation->target, shared->handle);
    control_end_bulk(&shared->control, operation->target);
    return error;
}

int delegation_try_types(struct shared_window *shared, const struct operation *operation) {
    const struct buffer *origin = &operation->origin;
    open_library_epoch(shared);
    if (operation->kind == COMPARE_AND_SWAP)
        return library.Compare_and_swap(origin->address, operation->compare,
                                        operation->result.address, origin->type, MPI_PROC_NULL, 0,
                                        shared->handle);
    if (operation->is_fetch_and_op)
        return library.Fetch_and_op(origin->address, operation->result.address, origin->type,
                                    MPI_PROC_NULL, 0, operation->op, shared->handle);
    return library.Accumulate(origin->address, (int)smaller((uint64_t)origin->count, INT_MAX),
                              origin->type, MPI_PROC_NULL, 0,
                              (int)smaller((uint64_t)operation->target_count, INT_MAX),
                              operation->target_type, operation->op, shared->handle);
}

void delegation_hand_over(struct window *window, bool needs_epoch) {
    struct shared_window *shared = window->shared;
    if (needs_epoch)
        open_library_epoch(shared);
    else if (atomic_exchange(&shared->has_library_epoch, false))
        library.Win_unlock_all(shared->handle);
}
