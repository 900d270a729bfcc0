/* MPI's predefined types and operations, as the processor computes with them. */
#pragma once

enum element {
    ELEMENT_OPAQUE, /* can be moved, but not computed with */
    ELEMENT_I8,
    ELEMENT_I16,
    ELEMENT_I32,
    ELEMENT_I64,
    ELEMENT_I128,
    ELEMENT_U8,
    ELEMENT_U16,
    ELEMENT_U32,
    ELEMENT_U64,
    ELEMENT_FLOAT,
    ELEMENT_DOUBLE,
    ELEMENT_LONG_DOUBLE,
    ELEMENT_QUAD,
    ELEMENT_FLOAT_COMPLEX,
    ELEMENT_DOUBLE_COMPLEX,
    ELEMENT_LONG_DOUBLE_COMPLEX,
    ELEMENT_QUAD_COMPLEX,
    ELEMENT_SHORT_INT,
    ELEMENT_INT_INT,
    ELEMENT_LONG_INT,
    ELEMENT_LONG_LONG,
    ELEMENT_FLOAT_INT,
    ELEMENT_DOUBLE_INT,
    ELEMENT_LONG_DOUBLE_INT,
    ELEMENT_FLOAT_FLOAT,
    ELEMENT_DOUBLE_DOUBLE,
    ELEMENTS
};

static inline int element_is_integer(enum element element) {
    return element >= ELEMENT_I8 && element <= ELEMENT_U64;
}

/* clang-format off */
#define EACH_REDUCTION(X) \
    X(SUM) X(REPLACE) X(NO_OP) X(PROD) X(MAX) X(MIN) \
    X(BAND) X(BOR) X(BXOR) X(LAND) X(LOR) X(LXOR) X(MAXLOC) X(MINLOC)
/* clang-format on */

/* REDUCTIONS also stands for an operation that is not predefined. */
#define REDUCTION_ID(name) REDUCE_##name,
enum reduction { EACH_REDUCTION(REDUCTION_ID) REDUCTIONS };
