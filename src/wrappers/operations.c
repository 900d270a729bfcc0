/* Put, get and the accumulates. */
#include "fixups/window/operations.h"
#include "checker/arguments/operation.h"
#include "checker/arguments/sharing.h"
#include "checker/epochs/access.h"
#include "fixups/window/copy.h"
#include "fixups/window/delegation.h"
#include "state/open_requests.h"
#include "state/requests.h"
#include "wrappers/operation_table.h"

enum { FOR_THE_LIBRARY = -1 };

/* For an operation outside its epoch. MPICH looks neither at which rank is locked, nor at whether a
 * request is made in an active epoch. */
static bool lacks_any_epoch(const struct window *window, int target) {
    if (lock_table_is_passive(&window->locks))
        return false;
    return load_relaxed(window->start.open) ? !window_start_covers(window, target)
                                            : load_relaxed(window->fence) < FENCE_TENTATIVE;
}

static bool is_delegated(struct guarded *window, struct callsite call) {
    enum obstacle obstacle = delegation_obstacle(window->shared);
    if (obstacle && !load_relaxed(window->has_told_of_obstacle) &&
        !atomic_exchange(&window->has_told_of_obstacle, true))
        report_not_served(&window->model, call, obstacle_text(obstacle));
    return obstacle;
}

static int raise_any(const struct guarded *window, int outcome) {
    return outcome > 0 ? raise_on_window(window->handle, outcome) : outcome;
}

static bool is_inside(const struct segment *segment, const struct operation *operation,
                      const struct transfer *transfer) {
    struct span span = {.displacement = operation->displacement,
                        .unit = segment->unit,
                        .window_size = segment->size};
    span_measure(&span, &transfer->target.known->shape, transfer->target.count);
    return span_is_inside(&span);
}

/* Returns an error code that has been raised, or FOR_THE_LIBRARY. */
static int try_to_serve(struct guarded *window, struct callsite call, struct operation *operation,
                        bool in_epoch) {
    struct shared_window *shared = window->shared;
    const int nothing_to_do = shared->spans_hosts ? FOR_THE_LIBRARY : MPI_SUCCESS;
    if (!window_has_rank(&window->model, operation->target))
        return raise_any(window, operation->target == MPI_PROC_NULL ? nothing_to_do : MPI_ERR_RANK);
    struct transfer transfer;
    int error = operation_describe(operation, &transfer);
    if (!error && !in_epoch && refuses_misuse(window) &&
        lacks_any_epoch(&window->model, operation->target))
        error = MPI_ERR_RMA_SYNC;
    if (error || transfer_is_empty(operation, &transfer))
        return raise_any(window, error ? error : nothing_to_do);
    if (!is_inside(&shared->segments[operation->target], operation, &transfer))
        return raise_any(window, MPI_ERR_RMA_RANGE);

    bool is_direct = shared_can_go_directly(shared, operation) && !is_delegated(window, call);
    /* Outside an epoch the library would refuse it for one target, so it should for all. */
    if (shared->spans_hosts && !(is_direct && in_epoch)) {
        operation->displacement = shared_library_displacement(shared, operation);
        return FOR_THE_LIBRARY;
    }
    /* Before any lock is taken, since the program's error handler may never return. */
    if (shared_doubts_types(operation, &transfer) &&
        (error = delegation_try_types(shared, operation)))
        return error;
    if (is_direct)
        return raise_any(window, shared_perform(shared, operation, &transfer));
    delegation_begin(shared, operation);
    return FOR_THE_LIBRARY;
}

/* Returns an error code that has been raised, or FOR_THE_LIBRARY. */
static int examine(struct guarded *window, struct callsite call, struct operation *operation,
                   bool in_epoch, bool with_request, MPI_Request *request) {
    int outcome = raise_any(window, screen_operation(window, call, operation));
    if (outcome == MPI_SUCCESS)
        outcome =
            window->shared ? try_to_serve(window, call, operation, in_epoch) : FOR_THE_LIBRARY;
    return outcome == MPI_SUCCESS && with_request ? raise_any(window, completed_request(request))
                                                  : outcome;
}

/* After the library's call for an operation that was examined. Returns the error to give. */
static int note_passed_on(struct guarded *window, const struct operation *operation, int error) {
    if (is_all_ours(window))
        return delegation_end(window->shared, operation, error);
    if (window->shared && window_has_rank(&window->model, operation->target))
        backlog_add(&window->shared->segments[operation->target].backlog);
    return error;
}

/* Returns `error`. */
INLINE int follow_request(enum call call, const MPI_Request *request, int error) {
    if (request && error == MPI_SUCCESS && *request != MPI_REQUEST_NULL)
        open_requests_add((struct request_name){(uintptr_t)*request, request}, CALLSITE(call));
    return error;
}

INLINE int issued(struct guarded *window, int target, const MPI_Request *request, int error) {
    if (request && error == MPI_SUCCESS && window_has_rank(&window->model, target)) {
        request_note((uintptr_t)*request, &(struct wait_dependency){.kind = DEPENDENCY_LOCK,
                                                                    .subject = window->model.id,
                                                                    .peer = target});
        lock_table_note_grant(&window->model.locks, target, GRANT_REQUESTED);
    }
    return activity_leave(known_activity, error);
}

/* An operation may wait there for its epoch to be granted. */
#define TO_LIBRARY(window, name, tail, pass)                                                       \
    (enter_access(window, CALL_##name, target),                                                    \
     follow_request(CALL_##name, tail##_POINTER,                                                   \
                    issued(window, target, tail##_POINTER,                                         \
                           next_layer.name(SPREAD pass, (window)->handle tail##_ARGUMENT))))

#define CARRY_OUT(name, tail, pass)                                                                \
    (window->shared ? direct_##name(SPREAD pass, window->shared tail##_ARGUMENT)                   \
                    : library_##name(SPREAD pass, window tail##_ARGUMENT))

/* Each step jumps to the next if it cannot finish: wrap_X for an operation in a routine epoch,
 * confirm_X for the first after a fence, library_X for routine arguments, direct_X for the same on
 * a shared window, far_X if that may be for another host, and examine_X for anything at all. */
#define OPERATION(name, tail, head, pass, fields)                                                  \
    static NOINLINE int examine_##name(SPREAD head, MPI_Win win tail##_PARAMETER) {                \
        struct guarded *window = admit(win, CALL_##name);                                          \
        if (!window)                                                                               \
            return PASS_UNKNOWN(name, win, (SPREAD pass, win tail##_ARGUMENT));                    \
        struct callsite call = CALLSITE(CALL_##name);                                              \
        struct operation operation = {SPREAD fields};                                              \
        bool in_epoch = check_operation(&window->model, call, target_of(target), tail##_GIVEN);    \
        int error = examine(window, call, &operation, in_epoch, tail##_GIVEN, tail##_POINTER);     \
        displacement = operation.displacement;                                                     \
        if (follow_request(CALL_##name, tail##_POINTER, error) == FOR_THE_LIBRARY) {               \
            if (operation_fetches(&operation))                                                     \
                keep_poller_going(window, CALL_##name, target);                                    \
            error = note_passed_on(window, &operation, TO_LIBRARY(window, name, tail, pass));      \
        }                                                                                          \
        if (in_epoch && error == MPI_SUCCESS)                                                      \
            window_record_operation(&window->model, call);                                         \
        return error;                                                                              \
    }                                                                                              \
    static NOINLINE int far_##name(SPREAD head, MPI_Win win tail##_PARAMETER) {                    \
        struct guarded *window = find_window(win);                                                 \
        const struct shared_window *shared = window->shared;                                       \
        const struct operation operation = {SPREAD fields};                                        \
        if (UNLIKELY(!shared_is_far(shared, &operation,                                            \
                                    flat_type(&operation, shared->segments[target].unit)) ||       \
                     (tail##_GIVEN && !tail##_POINTER) || !caller_was_seen()))                     \
            return examine_##name(SPREAD pass, win tail##_ARGUMENT);                               \
        displacement = shared_library_displacement(shared, &operation);                            \
        return TO_LIBRARY(window, name, tail, pass);                                               \
    }                                                                                              \
    static NOINLINE int direct_##name(SPREAD head,                                                 \
                                      struct shared_window *shared tail##_PARAMETER) {             \
        const struct operation operation = {SPREAD fields};                                        \
        if (UNLIKELY(!is_known_to_go_directly(shared, &operation)))                                \
            return far_##name(SPREAD pass, shared->handle tail##_ARGUMENT);                        \
        const struct datatype *type_at_target =                                                    \
            flat_type(&operation, shared->segments[target].unit);                                  \
        if (UNLIKELY(!type_at_target || (tail##_GIVEN && !tail##_POINTER) || !caller_was_seen() || \
                     !shared_try(shared, &operation, type_at_target)))                             \
            return examine_##name(SPREAD pass, shared->handle tail##_ARGUMENT);                    \
        return tail##_GIVEN ? follow_request(CALL_##name, tail##_POINTER,                          \
                                             completed_request(tail##_POINTER))                    \
                            : MPI_SUCCESS;                                                         \
    }                                                                                              \
    INLINE int library_##name(SPREAD head, struct guarded *window tail##_PARAMETER) {              \
        const struct operation operation = {SPREAD fields};                                        \
        if (UNLIKELY(!reach_is_fast(window, &operation, fast_type(&operation)) ||                  \
                     !caller_was_seen()))                                                          \
            return examine_##name(SPREAD pass, window->handle tail##_ARGUMENT);                    \
        if (operation_fetches(&operation))                                                         \
            keep_poller_going(window, CALL_##name, target);                                        \
        return TO_LIBRARY(window, name, tail, pass);                                               \
    }                                                                                              \
    static NOINLINE int confirm_##name(SPREAD head, MPI_Win win tail##_PARAMETER) {                \
        struct guarded *window = peek_window(win);                                                 \
        if (tail##_GIVEN || !window || !operation_confirms_fence(&window->model, target))          \
            return examine_##name(SPREAD pass, win tail##_ARGUMENT);                               \
        window_record_operation(&window->model, CALLSITE(CALL_##name));                            \
        return CARRY_OUT(name, tail, pass);                                                        \
    }                                                                                              \
    int wrap_##name(SPREAD head, MPI_Win win tail##_PARAMETER) {                                   \
        RECORD_CALL(CALL_##name, target);                                                          \
        struct guarded *window = peek_window(win);                                                 \
        if (UNLIKELY(!window || !operation_is_fast(&window->model, target, tail##_GIVEN)))         \
            return confirm_##name(SPREAD pass, win tail##_ARGUMENT);                               \
        return CARRY_OUT(name, tail, pass);                                                        \
    }

ALL_OPERATIONS
