/* An operation's arguments, with its datatypes looked up and nothing left of any MPI's types. */
#pragma once

#include "state/types/datatype.h"

enum role { ORIGIN, RESULT, TARGET, ROLES };
static const char *const role_names[ROLES] = {"origin", "result", "target"};

/* An operand that the operation does not use has a count of 0, and its type is not looked up. */
struct operand {
    uintptr_t address; /* of the origin or result buffer */
    int64_t count;
    struct type_lookup lookup;
};

enum form { FORM_TRANSFER, FORM_ACCUMULATE, FORM_FETCH_AND_OP, FORM_COMPARE_AND_SWAP };

struct operands {
    struct window *window;
    struct callsite call;
    const char *name; /* of the call */
    struct operand sides[ROLES];
    uintptr_t compare;
    enum form form;
    enum reduction reduction;
    bool op_is_null;
    bool sends;
    bool fetches;
    int target;
    int64_t displacement;
};

/* The bytes of data, or INT64_MAX if they overflow. */
static inline int64_t operand_bytes(const struct operand *operand) {
    int64_t bytes = 0;
    if (operand->lookup.type &&
        __builtin_mul_overflow(operand->count, operand->lookup.type->shape.size, &bytes))
        return INT64_MAX;
    return bytes;
}

/* Gives the operand's layout from `at` on. False if that is empty, unchecked, or too large for 64
 * bits. */
static inline bool operand_layout(const struct operand *operand, int64_t at, struct piece *row) {
    int64_t bounds[2] = {0};
    int64_t bytes = operand_bytes(operand);
    if (bytes == 0 || bytes == INT64_MAX || !operand->lookup.type->map)
        return false;
    *row = datatype_row(operand->lookup.type, at, operand->count);
    return piece_bounds(row, &bounds[0], &bounds[1]);
}
