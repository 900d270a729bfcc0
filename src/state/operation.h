/* Any of the ten RMA operations, in one form. */
#pragma once

#include "state/call_context.h"
#include "state/types/predefined.h"

struct buffer {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
};

enum operation_kind { PUT, GET, ACCUMULATE, GET_ACCUMULATE, COMPARE_AND_SWAP };

struct operation {
    enum operation_kind kind;
    struct buffer origin; /* what goes to the target */
    struct buffer result; /* what comes back */
    const void *compare;
    MPI_Op op;
    bool is_fetch_and_op;
    int target;
    MPI_Aint displacement;
    MPI_Count target_count;
    MPI_Datatype target_type;
};

/* A buffer's count and type are the two arguments after it, unless the call has a `type`. */
INLINE struct buffer buffer_at(const struct call_context *call, int place) {
    if (!place)
        return (struct buffer){0};
    const word *at = &call->arguments[place - 1];
    if (HAS_ROLE(call, type))
        return (struct buffer){(void *)at[0], 1, ARGUMENT_OF(call, MPI_Datatype, type)};
    MPI_Count count = INFO_OF(call)->is_large ? (MPI_Count)at[1] : (int)at[1];
    return (struct buffer){(void *)at[0], count, (MPI_Datatype)at[2]};
}

INLINE enum operation_kind kind_of(const struct call_info *info) {
    if (info->compare)
        return COMPARE_AND_SWAP;
    if (info->op)
        return info->result ? GET_ACCUMULATE : ACCUMULATE;
    return info->result ? GET : PUT;
}

/* For a call of CATEGORY_OPERATION. */
INLINE struct operation operation_of(const struct call_context *call) {
    if (call->operation)
        return *call->operation;
    const struct call_info *info = INFO_OF(call);
    const struct buffer at_target = buffer_at(call, info->target + 1);
    return (struct operation){.kind = kind_of(info),
                              .origin = buffer_at(call, info->origin),
                              .result = buffer_at(call, info->result),
                              .compare = ARGUMENT_OR(call, const void *, compare, NULL),
                              .op = ARGUMENT_OR(call, MPI_Op, op, 0),
                              .is_fetch_and_op = info->type && info->op,
                              .target = ARGUMENT_OF(call, int, target),
                              .displacement = (MPI_Aint)at_target.address,
                              .target_count = at_target.count,
                              .target_type = at_target.type};
}

INLINE bool operation_sends(const struct operation *operation) {
    return operation->kind != GET &&
           !(operation->kind == GET_ACCUMULATE && operation->op == MPI_NO_OP);
}

INLINE bool operation_fetches(const struct operation *operation) {
    return operation->kind != PUT && operation->kind != ACCUMULATE;
}

INLINE bool operation_accumulates(const struct operation *operation) {
    return operation->kind != PUT && operation->kind != GET;
}

/* A buffer with what is known of its type. */
struct data {
    char *address;
    MPI_Count count;
    MPI_Datatype type;
    const struct datatype *known; /* NULL if the count is 0 */
    int64_t bytes;                /* without holes */
    bool flat;                    /* known to be `bytes` bytes at `address`, in order */
};

/* The sides that an operation does not have are empty. The target's address is left to be set. */
struct transfer {
    struct data origin;
    struct data result;
    struct data target;
};

/* Returns the error class for the first bad argument. */
int operation_describe(const struct operation *operation, struct transfer *transfer);

/* One that moves nothing is accepted whatever its displacement. */
bool transfer_is_empty(const struct operation *operation, const struct transfer *transfer);
