/* Put, get and the accumulates. */
#include "fixups/window/operations.h"
#include "checker/arguments/fast_path.h"
#include "checker/arguments/operation.h"
#include "checker/epochs/access.h"
#include "fixups/library/window.h"
#include "fixups/window/copy.h"
#include "state/requests.h"
#include "wrappers/admission.h"
#include "wrappers/wrappers.h"

/* Returns `error`. */
INLINE int follow_request(const struct call_context *call, int error) {
    const MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    if (request && error == MPI_SUCCESS && *request != MPI_REQUEST_NULL)
        open_requests_add((struct request_name){(uintptr_t)*request, request}, site_of(call));
    return error;
}

static NOINLINE int operate_with_all_checks(struct call_context *call) {
    const bool has_met_fast_path = peek_window(call) != NULL; /* before admit finds the window */
    struct window *window = admit(call);
    if (!window)
        return pass_unknown(call);
    const struct operation operation = operation_of(call);
    struct callsite site = site_of(call);
    call->operation = &operation;
    bool is_in_epoch =
        check_operation(window, site, target_of(operation.target), HAS_ROLE(call, request));
    int error = check_operation_arguments(window, site, &operation, has_met_fast_path);
    if (error)
        return raise_on_window(handle_of(window), error);
    error = follow_request(call, window->implementation->operate(call, is_in_epoch));
    if (is_in_epoch && error == MPI_SUCCESS)
        window_record_operation(window, site);
    return error;
}

/* The first operation after a fence shows that the fence has opened an epoch. */
static COLD bool confirms_fence(struct window *window, int target, enum call id,
                                struct caller caller) {
    if (!operation_confirms_fence(window, target))
        return false;
    window_record_operation(window, callsite_from(id, caller.address, caller.stack));
    return true;
}

/* Whether it has moved the data through shared memory, as it can for one flat type throughout. */
INLINE bool operate_directly(const struct call_context *call, const struct operation *operation) {
    struct shared_window *shared = call->window->shared;
    if (UNLIKELY(!is_known_to_go_directly(shared, operation)))
        return false;
    const struct datatype *type =
        valid_flat_type(operation, shared->segments[operation->target].unit);
    return LIKELY(type) && (!HAS_ROLE(call, request) || WORD_OF(call, request)) &&
           shared_try(shared, operation, type);
}

INLINE bool has_epoch(const struct call_context *call, int target) {
    return LIKELY(operation_is_in_epoch(call->window, target, HAS_ROLE(call, request))) ||
           (!HAS_ROLE(call, request) &&
            confirms_fence(call->window, target, call->id, call->caller));
}

/* The fast path accepts only what all the checks would, and hands them everything else. */
INLINE int operate(struct call_context *call) {
    const struct operation operation = operation_of(call);
    MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    recent_calls_add(call->id, call->caller.address, operation.target);
    struct window *window = peek_window(call);
    if (LIKELY(window && caller_was_seen(call->caller.address) &&
               has_epoch(call, operation.target))) {
        if (window->inline_path == INLINE_DIRECT && operate_directly(call, &operation))
            return request ? follow_request(call, completed_request(request)) : MPI_SUCCESS;
        if (LIKELY(arguments_are_valid(window, &operation))) {
            /* MPI_Rget may need a workaround. */
            if (window->inline_path != INLINE_TO_LIBRARY || (operation.kind == GET && request))
                return follow_request(call, WITH_COPY(window->implementation->operate, call, true));
            if (operation_fetches(&operation))
                note_poll(call, operation.target);
            enter_access(call, operation.target);
            return follow_request(call, pass_operation_on(call));
        }
    }
    return WITH_COPY(operate_with_all_checks, call);
}

int wrap_Put(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
             MPI_Aint displacement, int count, MPI_Datatype type, MPI_Win win) {
    return HANDLE(operate, Put, origin, origin_count, origin_type, target, displacement, count,
                  type, win);
}

int wrap_Put_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type, int target,
               MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win win) {
    return HANDLE(operate, Put_c, origin, origin_count, origin_type, target, displacement, count,
                  type, win);
}

int wrap_Rput(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
              MPI_Aint displacement, int count, MPI_Datatype type, MPI_Win win,
              MPI_Request *request) {
    return HANDLE(operate, Rput, origin, origin_count, origin_type, target, displacement, count,
                  type, win, request);
}

int wrap_Rput_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type, int target,
                MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win win,
                MPI_Request *request) {
    return HANDLE(operate, Rput_c, origin, origin_count, origin_type, target, displacement, count,
                  type, win, request);
}

int wrap_Get(void *result, int result_count, MPI_Datatype result_type, int target,
             MPI_Aint displacement, int count, MPI_Datatype type, MPI_Win win) {
    return HANDLE(operate, Get, result, result_count, result_type, target, displacement, count,
                  type, win);
}

int wrap_Get_c(void *result, MPI_Count result_count, MPI_Datatype result_type, int target,
               MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win win) {
    return HANDLE(operate, Get_c, result, result_count, result_type, target, displacement, count,
                  type, win);
}

int wrap_Rget(void *result, int result_count, MPI_Datatype result_type, int target,
              MPI_Aint displacement, int count, MPI_Datatype type, MPI_Win win,
              MPI_Request *request) {
    return HANDLE(operate, Rget, result, result_count, result_type, target, displacement, count,
                  type, win, request);
}

int wrap_Rget_c(void *result, MPI_Count result_count, MPI_Datatype result_type, int target,
                MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win win,
                MPI_Request *request) {
    return HANDLE(operate, Rget_c, result, result_count, result_type, target, displacement, count,
                  type, win, request);
}

int wrap_Accumulate(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
                    MPI_Aint displacement, int count, MPI_Datatype type, MPI_Op op, MPI_Win win) {
    return HANDLE(operate, Accumulate, origin, origin_count, origin_type, target, displacement,
                  count, type, op, win);
}

int wrap_Accumulate_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                      int target, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                      MPI_Op op, MPI_Win win) {
    return HANDLE(operate, Accumulate_c, origin, origin_count, origin_type, target, displacement,
                  count, type, op, win);
}

int wrap_Raccumulate(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
                     MPI_Aint displacement, int count, MPI_Datatype type, MPI_Op op, MPI_Win win,
                     MPI_Request *request) {
    return HANDLE(operate, Raccumulate, origin, origin_count, origin_type, target, displacement,
                  count, type, op, win, request);
}

int wrap_Raccumulate_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                       int target, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                       MPI_Op op, MPI_Win win, MPI_Request *request) {
    return HANDLE(operate, Raccumulate_c, origin, origin_count, origin_type, target, displacement,
                  count, type, op, win, request);
}

int wrap_Get_accumulate(const void *origin, int origin_count, MPI_Datatype origin_type,
                        void *result, int result_count, MPI_Datatype result_type, int target,
                        MPI_Aint displacement, int count, MPI_Datatype type, MPI_Op op,
                        MPI_Win win) {
    return HANDLE(operate, Get_accumulate, origin, origin_count, origin_type, result, result_count,
                  result_type, target, displacement, count, type, op, win);
}

int wrap_Get_accumulate_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                          void *result, MPI_Count result_count, MPI_Datatype result_type,
                          int target, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                          MPI_Op op, MPI_Win win) {
    return HANDLE(operate, Get_accumulate_c, origin, origin_count, origin_type, result,
                  result_count, result_type, target, displacement, count, type, op, win);
}

int wrap_Rget_accumulate(const void *origin, int origin_count, MPI_Datatype origin_type,
                         void *result, int result_count, MPI_Datatype result_type, int target,
                         MPI_Aint displacement, int count, MPI_Datatype type, MPI_Op op,
                         MPI_Win win, MPI_Request *request) {
    return HANDLE(operate, Rget_accumulate, origin, origin_count, origin_type, result, result_count,
                  result_type, target, displacement, count, type, op, win, request);
}

int wrap_Rget_accumulate_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                           void *result, MPI_Count result_count, MPI_Datatype result_type,
                           int target, MPI_Aint displacement, MPI_Count count, MPI_Datatype type,
                           MPI_Op op, MPI_Win win, MPI_Request *request) {
    return HANDLE(operate, Rget_accumulate_c, origin, origin_count, origin_type, result,
                  result_count, result_type, target, displacement, count, type, op, win, request);
}

int wrap_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int target,
                      MPI_Aint displacement, MPI_Op op, MPI_Win win) {
    return HANDLE(operate, Fetch_and_op, origin, result, type, target, displacement, op, win);
}

int wrap_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type,
                          int target, MPI_Aint displacement, MPI_Win win) {
    return HANDLE(operate, Compare_and_swap, origin, compare, result, type, target, displacement,
                  win);
}
