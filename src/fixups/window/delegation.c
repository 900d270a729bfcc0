#include "fixups/window/delegation.h"

#include "fixups/library/strided_gets.h"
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
    enum obstacle obstacle = loaded_obstacle();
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

/* Other ranks may still update the target directly, and the library's atomics know nothing of ours.
 * So an accumulate holds its target until it is complete. */
int delegate(const struct call_context *call, const struct operation *operation) {
    struct shared_window *shared = call->window->shared;
    open_library_epoch(shared);
    if (operation_accumulates(operation))
        control_begin_bulk(&shared->control, operation->target);
    enter_access(call, operation->target);
    int error =
        get_would_end_early(call) ? get_in_full(call, pass_operation_on) : pass_operation_on(call);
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
