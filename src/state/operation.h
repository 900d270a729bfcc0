/* Any of the ten RMA operations, in one form. */
#pragma once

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
