#include "checker/arguments/operation.h"

#include "checker/arguments/bounds.h"
#include "checker/arguments/fast_path.h"
#include "checker/arguments/operands.h"
#include "checker/arguments/overruns.h"
#include "mpi/job.h"
#include "util/handle_map.h"

#include <errno.h>

static bool is_first_time(struct handle_map *seen, const void *address) {
    if (!address || handle_map_find(seen, (uintptr_t)address))
        return false;
    const int saved_errno = errno;
    handle_map_insert(seen, (uintptr_t)address, seen);
    errno = saved_errno;
    return true;
}

_Atomic(const void *) seen_caller_cache[1 << SITE_CACHE_BITS];

static struct handle_map seen_callers;

void forget_caller(const void *address) {
    handle_map_remove(&seen_callers, (uintptr_t)address, &seen_callers);
    store_relaxed(seen_caller_cache[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)], NULL);
}

bool caller_was_seen_slowly(enum call call, const void *address) {
    callsite_register(call, address);
    store_relaxed(seen_caller_cache[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)], address);
    return !is_first_time(&seen_callers, address);
}

/* Sites are told apart from callers, since behind a language binding many have one caller. */
static bool is_first_from(struct callsite call) {
    static struct handle_map seen_sites;
    return is_first_time(&seen_sites, site_place(call.address));
}

static void look_up(struct operand *operand, struct buffer buffer) {
    operand->address = (uintptr_t)buffer.address;
    operand->count = buffer.count;
    if (buffer.count > 0)
        operand->lookup = datatype_find(buffer.type);
}

static enum form form_of(const struct operation *operation) {
    if (operation->kind == COMPARE_AND_SWAP)
        return FORM_COMPARE_AND_SWAP;
    if (operation->is_fetch_and_op)
        return FORM_FETCH_AND_OP;
    return operation_accumulates(operation) ? FORM_ACCUMULATE : FORM_TRANSFER;
}

static void gather(struct window *window, struct callsite call, const struct operation *operation,
                   struct operands *operands) {
    bool has_op = operation->kind == ACCUMULATE || operation->kind == GET_ACCUMULATE;
    *operands =
        (struct operands){window,
                          call,
                          call_name(call.call),
                          .compare = (uintptr_t)operation->compare,
                          .form = form_of(operation),
                          .reduction = has_op ? reduction_of(operation->op) : REDUCE_REPLACE,
                          .op_is_null = operation->op == MPI_OP_NULL,
                          .sends = operation_sends(operation),
                          .fetches = operation_fetches(operation),
                          .target = operation->target,
                          .displacement = operation->displacement};
    if (operands->sends)
        look_up(&operands->sides[ORIGIN], operation->origin);
    if (operands->fetches)
        look_up(&operands->sides[RESULT], operation->result);
    look_up(&operands->sides[TARGET],
            (struct buffer){NULL, operation->target_count, operation->target_type});
}

static bool moves_nothing(const struct operands *operands) {
    return operand_bytes(&operands->sides[ORIGIN]) == 0 &&
           (!operands->fetches || operand_bytes(&operands->sides[TARGET]) == 0);
}

static bool check_reach(const struct operands *operands, bool fits) {
    if (operand_bytes(&operands->sides[TARGET]) == 0)
        return true;
    if (operands->window->flavor != FLAVOR_DYNAMIC)
        return check_bounds(operands, operands->window->implementation->checks_bounds);
    /* Each run is looked up, which takes too long for an operation that is refused anyway. */
    return !fits || check_attached(operands->window, operands->call, operands);
}

static int check_all_rules(const struct operands *operands, const struct operation *operation) {
    enum usability usability = check_each_operand(operands);
    if (usability != OPERANDS_USABLE)
        return usability == OPERANDS_DANGLING ? MPI_ERR_TYPE : MPI_SUCCESS;
    if (!window_has_rank(operands->window, operands->target) || moves_nothing(operands))
        return MPI_SUCCESS;
    bool fits = check_datatypes(operands);
    bool is_inside = check_reach(operands, fits);
    /* With a count that is too large for the window, the buffer is likely too short as well. */
    bool is_first = fits && is_inside && is_first_from(operands->call);
    bool has_buffers = check_buffers(operands, is_first);
    if (is_first && has_buffers)
        check_first_for_overruns(operands->window, operands->call, operation);
    if (!fits)
        return MPI_ERR_TRUNCATE;
    /* Open MPI would try to copy for ever, and the job would never give its status. */
    if (!has_buffers)
        return MPI_ERR_BUFFER;
    return !is_inside && operands->sends ? MPI_ERR_RMA_RANGE : MPI_SUCCESS;
}

int check_operation_arguments(struct window *window, struct callsite call,
                              const struct operation *operation, bool skips_fast_path) {
    if (job.options.checks == CHECKS_OFF)
        return MPI_SUCCESS;
    bool is_valid = !skips_fast_path && window_has_rank(window, operation->target) &&
                    arguments_are_valid(window, operation);
    if (is_valid && !is_first_from(call))
        return MPI_SUCCESS;
    struct operands operands;
    gather(window, call, operation, &operands);
    if (!is_valid)
        return check_all_rules(&operands, operation);
    if (!check_buffers(&operands, true))
        return MPI_ERR_BUFFER;
    check_first_for_overruns(window, call, operation);
    return MPI_SUCCESS;
}
