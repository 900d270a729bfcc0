/* What is known of one datatype, predefined or derived. */
#pragma once

#include "report/symbols/callsite.h"
#include "state/types/elements.h"
#include "state/types/typemap.h"
#include "util/compiler.h"

#include <stdatomic.h>

/* The standard's groups of predefined types. */
enum type_group {
    GROUP_C_INTEGER,
    GROUP_FORTRAN_INTEGER,
    GROUP_ADDRESS,
    GROUP_FLOATING,
    GROUP_COMPLEX,
    GROUP_LOGICAL,
    GROUP_BYTE,
    GROUP_PAIR,
    GROUP_CHAR, /* MPI_CHAR alone, which libraries treat as an integer */
    GROUP_TEXT,
    GROUP_PACKED,
    GROUP_FOREIGN, /* one that only some library has */
};

/* A bit of `uses`, beside those of enum reduction. */
enum { USE_IN_COMPARE_AND_SWAP = REDUCTIONS + 1 };

/* Far enough from 2^63 that a few such numbers can be added. */
#define SAFE_BYTES (INT64_C(1) << 60)

/* One instance of a datatype, in bytes. */
struct shape {
    int64_t size;
    int64_t extent; /* may be negative */
    int64_t true_lb;
    int64_t true_extent;
};

struct datatype {
    struct shape shape;
    /* Up to this count the bytes lie within SAFE_BYTES, in rising order. 0 if unchecked. */
    int64_t safe_count;
    _Atomic int64_t writable_count; /* as safe_count, and no byte comes twice */
    uint64_t pattern;               /* of its signature */
    size_t flat_size;               /* 0 unless a row of them is a plain row of bytes */
    const struct datatype *basic;   /* itself if predefined; NULL if mixed, empty or unchecked */
    uint32_t uses;                  /* a bit for each accumulate that the standard allows */
    uint32_t misalignment;          /* the bits that must be clear in an element's address */
    uint64_t step_bits;             /* those of its map, and of its extent */
    enum element element;           /* this and the next three for a predefined type only */
    enum element sure_element;      /* opaque where `element` is only a guess from the size */
    enum type_group group;
    const char *name;
    uintptr_t handle;
    const struct typemap *map; /* NULL if it is past a limit, and unchecked */
    struct typemap *owned;
    /* What has been reported, and need not be worked out again. */
    _Atomic int64_t overlapping_count;
    _Atomic int64_t doubled_byte;
    _Atomic bool is_noted;
};

/* What a handle turned out to be. With no type and no fault, there was no memory to tell. */
struct type_lookup {
    struct datatype *type;
    enum { TYPE_IS_VALID, TYPE_IS_NULL, TYPE_IS_FREED, TYPE_IS_UNCOMMITTED } fault;
    struct callsite freed;
};

INLINE bool datatype_is_predefined(const struct datatype *type) {
    return type->basic == type;
}

uint32_t uses_of_group(enum type_group group);

/* Derives the other fields from the map and the extent. A type with no map is left as it is. */
void datatype_complete(struct datatype *type);

static inline struct piece datatype_row(const struct datatype *type, int64_t at, int64_t count) {
    return (struct piece){type->map, at, count, type->shape.extent};
}

/* Which bytes of its target's window an operation touches. */
struct span {
    int64_t displacement;
    int64_t unit;
    int64_t window_size;
    bool overflows; /* if so, `first` and `end` mean nothing */
    int64_t first;
    int64_t end;
};

/* `count` is at least 1. */
static inline void span_measure(struct span *span, const struct shape *shape, int64_t count) {
    int64_t at = 0;
    int64_t stride = 0;
    span->overflows = __builtin_mul_overflow(span->displacement, span->unit, &at) ||
                      __builtin_add_overflow(at, shape->true_lb, &at) ||
                      __builtin_mul_overflow(count - 1, shape->extent, &stride) ||
                      __builtin_add_overflow(at, stride < 0 ? stride : 0, &span->first) ||
                      __builtin_add_overflow(at, stride > 0 ? stride : 0, &span->end) ||
                      __builtin_add_overflow(span->end, shape->true_extent, &span->end);
}

static inline bool span_is_inside(const struct span *span) {
    return !span->overflows && span->first >= 0 && span->end <= span->window_size;
}
