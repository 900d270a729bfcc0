/* Which bytes of its target's window an operation touches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One instance of a datatype, in bytes. */
struct shape {
    int64_t size;
    int64_t extent; /* may be negative */
    int64_t true_lb;
    int64_t true_extent;
};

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
