/* Put, get and the accumulates. */
#include "fixups/window/operations.h"
#include "checker/arguments/fast_path.h"
#include "checker/arguments/operation.h"
#include "checker/deadlock/poll_answers.h"
#include "checker/epochs/access.h"
#include "fixups/library/window.h"
#include "fixups/window/copy.h"
#include "mpi/own_request.h"
#include "os/modules.h"
#include "state/requests.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

/* Returns `error`. A handle that a message has too would hide whose request is freed. */
INLINE int follow_request(const struct call_context *call, int error) {
    MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    if (!request || error != MPI_SUCCESS || *request == MPI_REQUEST_NULL)
        return error;
    if (UNLIKELY(has_unrecorded_requests((uintptr_t)*request)) &&
        load_relaxed(open_request_count) < MOST_OWN_REQUESTS)
        replace_request_if_complete(request);
    open_requests_add((struct request_name){(uintptr_t)*request, request}, site_of(call));
    return error;
}

/* 0 if the buffer has no bytes, or its type is not at hand. */
INLINE uintptr_t first_byte_of(const struct buffer *buffer, bool is_fast_path) {
    const struct datatype *type = is_fast_path
                                      ? datatype_peek(buffer->type)
                                      : handle_map_find(&known_types, (uintptr_t)buffer->type);
    return LIKELY(type && buffer->count > 0 && type->shape.size)
               ? (uintptr_t)buffer->address + (uintptr_t)type->shape.true_lb
               : 0;
}

/* For an operation that has a target and an epoch. */
INLINE void note_buffers(struct recent_call *entry, const struct operation *operation,
                         bool is_fast_path) {
    if (operation_sends(operation))
        entry->buffers[ORIGIN_BUFFER] = first_byte_of(&operation->origin, is_fast_path);
    if (operation_fetches(operation) && operation->target_count > 0)
        entry->buffers[RESULT_BUFFER] = first_byte_of(&operation->result, is_fast_path);
}

/* With `is_doubtful`, the fast path has already refused the arguments. */
static NOINLINE int operate_with_all_checks(struct call_context *call, bool is_doubtful) {
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    const struct operation operation = operation_of(call);
    struct callsite site = site_of(call);
    bool is_in_epoch =
        check_operation(window, site, target_of(operation.target), HAS_ROLE(call, request));
    int error = check_operation_arguments(window, site, &operation, is_doubtful);
    if (error)
        return raise_on_window(handle_of(window), error);
    if (is_in_epoch && window_has_rank(window, operation.target))
        note_buffers(known_recent_calls->latest, &operation, false);
    struct call_context decoded = *call;
    decoded.operation = &operation;
    error = follow_request(
        call, window->implementation->operate(&decoded, is_in_epoch ? OPERATION_HAS_EPOCH
                                                                    : OPERATION_LACKS_EPOCH));
    if (!is_in_epoch || error != MPI_SUCCESS)
        return error;
    window_record_operation(window, site);
    answer_poll_if_asked(&decoded, site, window->implementation->is_synchronous);
    return MPI_SUCCESS;
}

/* The first operation after a fence shows that the fence has opened an epoch. */
static NOINLINE bool confirms_fence(struct window *window, int target, enum call id,
                                    struct caller caller) {
    if (!operation_confirms_fence(window, target))
        return false;
    window_record_operation(window, callsite_from(id, caller.address, caller.stack, caller.frame));
    return true;
}

/* Whether it has moved the data through shared memory, as it can for one flat type throughout. */
INLINE bool operate_directly(const struct call_context *call, const struct operation *operation,
                             bool *is_first) {
    struct shared_window *shared = call->window->shared;
    if (UNLIKELY(!is_known_to_go_directly(shared, operation)))
        return false;
    const struct datatype *type = valid_flat_type(call->window, operation);
    if (UNLIKELY(!type || (HAS_ROLE(call, request) && !WORD_OF(call, request))))
        return false;
    *is_first = !caller_was_seen(call->id, caller_of(call).address, operation->target_count);
    struct place place;
    return LIKELY(!*is_first) && shared_locate(shared, operation, type, &place) &&
           shared_move(shared, operation, type, place);
}

/* For a valid operation, whose bounds have been checked if the extents are known. The copy keeps
 * the wrapper's own operation in registers. */
INLINE bool operates_by_maps(const struct window *window, struct operation copy) {
    return copy.kind <= ACCUMULATE && window->extents.are_known &&
           is_known_to_go_directly(window->shared, &copy) && shared_try_maps(window->shared, &copy);
}

INLINE bool has_epoch(const struct call_context *call, int target) {
    return LIKELY(operation_is_in_epoch(call->window, target, HAS_ROLE(call, request))) ||
           (!HAS_ROLE(call, request) &&
            confirms_fence(call->window, target, call->id, caller_of(call)));
}

/* The fast path accepts only what all the checks would, and hands them everything else. */
INLINE int operate(struct call_context *call) {
    const struct operation operation = operation_of(call);
    MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    struct recent_call *entry = note_call(call, operation.target);
    struct window *window = peek_window_of_call(call);
    if (UNLIKELY(!window) || UNLIKELY(!has_epoch(call, operation.target)))
        return WITH_COPY(operate_with_all_checks, call, false);
    note_buffers(entry, &operation, true);
    bool is_first = false;
    if (window->inline_path >= INLINE_DIRECT && operate_directly(call, &operation, &is_first))
        return request ? follow_request(call, completed_request(request)) : MPI_SUCCESS;
    if (UNLIKELY(!arguments_are_valid(window, &operation)))
        return WITH_COPY(operate_with_all_checks, call, true);
    if (UNLIKELY(is_first) ||
        UNLIKELY(!caller_was_seen(call->id, caller_of(call).address, operation.target_count)))
        return WITH_COPY(operate_with_all_checks, call, false);
    if (UNLIKELY(window->inline_path >= INLINE_DIRECT) && !request &&
        operates_by_maps(window, operation))
        return MPI_SUCCESS;
    /* MPI_Rget may need a workaround. */
    if (UNLIKELY(window->inline_path != INLINE_TO_LIBRARY) || (operation.kind == GET && request))
        return follow_request(call,
                              WITH_COPY(window->implementation->operate, call, OPERATION_IS_VALID));
    if (operation_fetches(&operation))
        note_read_of(call, operation.target);
    enter_registered(call, IN_ACCESS, window->id, operation.target);
    return follow_request(call, pass_operation_on(call));
}

/* One copy serves the rarer operations behind an observer. */
static int operate_when_observed(struct call_context *call) {
    return operate(call);
}

/* The value may name the holder of a lock that others spin on. */
INLINE int swap(struct call_context *call) {
    const struct operation operation = operation_of(call);
    const int error = operate(call);
    const struct datatype *type = error ? NULL : datatype_peek(operation.target_type);
    if (type && operation.target >= 0 && operation.origin.address && !gpu_runtime_is_loaded())
        note_swap((struct polled_cell){(uintptr_t)ARGUMENT_OF(call, MPI_Win, window),
                                       operation.displacement,
                                       integer_at(operation.origin.address, type->shape.size),
                                       .target = operation.target},
                  caller_of(call).address);
    return error;
}

#define OPERATE(name, ...) HANDLE_EITHER(operate, operate_when_observed, name, __VA_ARGS__)

HANDLER_FOR(operate, Put)
HANDLER_FOR(operate, Get)
HANDLER_FOR(operate, Accumulate)
HANDLER_FOR(operate, Fetch_and_op)
HANDLER_FOR(swap, Compare_and_swap)

/* clang-format off */
int wrap_Put(PARAMETERS(8)) { return HANDLE_OFTEN(operate, Put, ARGUMENTS(8)); }
int wrap_Put_c(PARAMETERS(8)) { return OPERATE(Put_c, ARGUMENTS(8)); }
int wrap_Rput(PARAMETERS(9)) { return OPERATE(Rput, ARGUMENTS(9)); }
int wrap_Rput_c(PARAMETERS(9)) { return OPERATE(Rput_c, ARGUMENTS(9)); }
int wrap_Get(PARAMETERS(8)) { return HANDLE_OFTEN(operate, Get, ARGUMENTS(8)); }
int wrap_Get_c(PARAMETERS(8)) { return OPERATE(Get_c, ARGUMENTS(8)); }
int wrap_Rget(PARAMETERS(9)) { return OPERATE(Rget, ARGUMENTS(9)); }
int wrap_Rget_c(PARAMETERS(9)) { return OPERATE(Rget_c, ARGUMENTS(9)); }
int wrap_Accumulate(PARAMETERS(9)) { return HANDLE_OFTEN(operate, Accumulate, ARGUMENTS(9)); }
int wrap_Accumulate_c(PARAMETERS(9)) { return OPERATE(Accumulate_c, ARGUMENTS(9)); }
int wrap_Raccumulate(PARAMETERS(10)) { return OPERATE(Raccumulate, ARGUMENTS(10)); }
int wrap_Raccumulate_c(PARAMETERS(10)) { return OPERATE(Raccumulate_c, ARGUMENTS(10)); }
int wrap_Get_accumulate(PARAMETERS(12)) { return OPERATE(Get_accumulate, ARGUMENTS(12)); }
int wrap_Get_accumulate_c(PARAMETERS(12)) { return OPERATE(Get_accumulate_c, ARGUMENTS(12)); }
int wrap_Rget_accumulate(PARAMETERS(13)) { return OPERATE(Rget_accumulate, ARGUMENTS(13)); }
int wrap_Rget_accumulate_c(PARAMETERS(13)) { return OPERATE(Rget_accumulate_c, ARGUMENTS(13)); }
int wrap_Fetch_and_op(PARAMETERS(7)) { return HANDLE_OFTEN(operate, Fetch_and_op, ARGUMENTS(7)); }
int wrap_Compare_and_swap(PARAMETERS(7)) { return HANDLE_OFTEN(swap, Compare_and_swap, ARGUMENTS(7)); }
/* clang-format on */
