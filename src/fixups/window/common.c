#include "fixups/window/common.h"

#include "fixups/window/copy.h"
#include "fixups/window/delegation.h"
#include "fixups/window/operations.h"
#include "fixups/window/trap.h"
#include "mpi/job.h"
#include "util/arithmetic.h"

#include <string.h>

int shared_wait(struct window *window, const struct members *members) {
    struct shared_window *shared = window->shared;
    unsigned steps = 0;
    FOR_MEMBERS_HERE(shared, members,
                     while (!control_has_completed(&shared->control, peer)) protocol_wait(&steps))
    return MPI_SUCCESS;
}

int shared_test(struct window *window, const struct members *members, int *done) {
    struct shared_window *shared = window->shared;
    if (!done)
        return raise_on_window(shared->handle, MPI_ERR_ARG);
    *done = true;
    FOR_MEMBERS_HERE(shared, members, *done &= control_has_completed(&shared->control, peer))
    if (!*done)
        library_progress();
    return MPI_SUCCESS;
}

int shared_sync_for_thread(struct window *window, int target) {
    (void)window, (void)target;
    complete_direct_access();
    return MPI_SUCCESS;
}

int shared_call_without_target(struct call_context *call) {
    int type = ARGUMENT_OR(call, int, lock_type, MPI_LOCK_SHARED);
    if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
        return raise_on_window(handle_of(call->window), MPI_ERR_LOCKTYPE);
    if (ARGUMENT_OF(call, int, target) != MPI_PROC_NULL)
        return raise_on_window(handle_of(call->window), MPI_ERR_RANK);
    return MPI_SUCCESS;
}

void *shared_pointer(const struct shared_window *shared, int rank) {
    const struct segment *segment = &shared->segments[rank];
    return shared->noncontig && segment->size == 0 ? NULL : segment->base;
}

/* The rank that a query means by MPI_PROC_NULL. */
static int first_reachable(const struct shared_window *shared) {
    for (int rank = 0; rank < shared->size; rank++)
        if (segment_is_here(&shared->segments[rank]) && shared->segments[rank].size > 0)
            return rank;
    return shared->rank;
}

int shared_query(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                 MPI_Aint *unit, void *base) {
    struct shared_window *shared = window->shared;
    if (rank != MPI_PROC_NULL && !window_has_rank(window, rank))
        return raise_on_window(shared->handle, MPI_ERR_RANK);
    if (!size || !unit || !base)
        return raise_on_window(shared->handle, MPI_ERR_ARG);
    if (rank == MPI_PROC_NULL)
        rank = first_reachable(shared);
    const struct segment *segment = &shared->segments[rank];
    /* A rank on another host gets a null pointer only where one on this host would. */
    bool is_trapped = !segment_is_here(segment) && (segment->size > 0 || !shared->noncontig);
    void *pointer = is_trapped ? trap_pointer(window, rank, site) : shared_pointer(shared, rank);
    *size = segment_is_here(segment) ? segment->size : 0;
    *unit = segment->unit;
    memcpy(base, &pointer, sizeof pointer);
    return MPI_SUCCESS;
}

/* A lone rank's memory may be a block of the heap. */
uintptr_t shared_end_of_segments(const struct window *window) {
    const struct shared_window *shared = window->shared;
    uintptr_t end = 0;
    for (int rank = 0; shared->size > 1 && rank < shared->size; rank++)
        if (segment_is_here(&shared->segments[rank]) && shared->segments[rank].size > 0)
            end = larger(end, (uintptr_t)shared->segments[rank].base +
                                  (uintptr_t)shared->segments[rank].size);
    return end;
}

bool shared_attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran) {
    static int flavors[] = {[FLAVOR_CREATE] = MPI_WIN_FLAVOR_CREATE,
                            [FLAVOR_ALLOCATE] = MPI_WIN_FLAVOR_ALLOCATE,
                            [FLAVOR_SHARED] = MPI_WIN_FLAVOR_SHARED,
                            [FLAVOR_DYNAMIC] = MPI_WIN_FLAVOR_DYNAMIC};
    struct shared_window *shared = window->shared;
    switch (key) {
    case MPI_WIN_BASE:
        *in_c = shared_pointer(shared, shared->rank);
        *in_fortran = (MPI_Aint)*in_c;
        return true;
    case MPI_WIN_SIZE:
        *in_c = &shared->size_attribute;
        *in_fortran = shared->size_attribute;
        return true;
    case MPI_WIN_DISP_UNIT:
        *in_c = &shared->unit_attribute;
        *in_fortran = shared->segments[shared->rank].unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *in_c = &flavors[window->flavor];
        *in_fortran = flavors[window->flavor];
        return true;
    default:
        return false;
    }
}

int shared_validate(const struct window *window, const struct operation *operation, int epoch_error,
                    struct transfer *transfer) {
    if (!window_has_rank(window, operation->target))
        return operation->target == MPI_PROC_NULL ? NOTHING_TO_MOVE : MPI_ERR_RANK;
    int error = operation_describe(operation, transfer);
    if (error || epoch_error)
        return error ? error : epoch_error;
    if (transfer_is_empty(operation, transfer))
        return NOTHING_TO_MOVE;
    const struct segment *segment = &window->shared->segments[operation->target];
    struct span span = {.displacement = operation->displacement,
                        .unit = segment->unit,
                        .window_size = segment->size};
    span_measure(&span, &transfer->target.known->shape, transfer->target.count);
    return span_is_inside(&span) ? MPI_SUCCESS : MPI_ERR_RMA_RANGE;
}

bool shared_goes_directly(const struct call_context *call, const struct operation *operation) {
    struct shared_window *shared = call->window->shared;
    if (!shared_can_go_directly(shared, operation))
        return false;
    enum obstacle obstacle = delegation_obstacle(shared);
    if (obstacle && !load_relaxed(shared->has_told_of_obstacle) &&
        !atomic_exchange(&shared->has_told_of_obstacle, true))
        report_finding(WINDOW_FINDING(call->window, RULE_WINDOW_NOT_SERVED, site_of(call)),
                       "from this %s on, operations go to the library: %s", call_name(call->id),
                       obstacle_text(obstacle));
    return !obstacle;
}

int shared_conclude(const struct call_context *call, int error) {
    if (error <= MPI_SUCCESS)
        error = HAS_ROLE(call, request)
                    ? completed_request(ARGUMENT_OF(call, MPI_Request *, request))
                    : MPI_SUCCESS;
    return error ? raise_on_window(handle_of(call->window), error) : MPI_SUCCESS;
}
