#include "fixups/window/strided.h"

#include "state/types/walk.h"

#include <string.h>

struct side {
    struct piece row;
    struct walk walk;
    struct blocks blocks;
    int64_t done; /* bytes of the first of those blocks */
    uintptr_t base;
};

INLINE void side_begin(struct side *side, const struct data *data, struct cursor *stack) {
    side->base = (uintptr_t)data->address;
    side->done = 0;
    side->row = datatype_row(data->known, 0, data->count);
    side->walk = data->flat ? (struct walk){0} : walk_begin(&side->row, stack);
    side->blocks = (struct blocks){0, data->bytes, data->flat, 0};
}

INLINE bool side_has_more(struct side *side) {
    return side->blocks.count > 0 || walk_next(&side->walk, &side->blocks);
}

/* How many runs of `length` bytes come next, and how far apart. At least one does. */
INLINE int64_t side_runs(const struct side *side, int64_t length, int64_t *stride) {
    bool are_blocks = side->blocks.length == length;
    *stride = are_blocks ? side->blocks.stride : length;
    return are_blocks ? side->blocks.count : (side->blocks.length - side->done) / length;
}

/* Returns where the runs begin. */
INLINE char *side_take(struct side *side, int64_t length, int64_t runs) {
    struct blocks *blocks = &side->blocks;
    char *first = (char *)(side->base + blocks->at + (uint64_t)side->done);
    int64_t finished = runs;
    if (blocks->length != length) {
        side->done += runs * length;
        finished = side->done == blocks->length;
        side->done = finished ? 0 : side->done;
    }
    blocks->count -= finished;
    blocks->at += (uint64_t)finished * (uint64_t)blocks->stride;
    return first;
}

struct runs {
    char *to;
    const char *from;
    int64_t to_stride;
    int64_t from_stride;
    int64_t count;
};

/* With a constant length, each run is a load and a store. */
INLINE void copy_runs(struct runs runs, size_t length) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < runs.count; i++)
        memmove(runs.to + i * runs.to_stride, runs.from + i * runs.from_stride, length);
}

INLINE void apply_to_runs(struct runs runs, size_t length, kernel *apply, size_t element_size) {
    if (apply)
        for (size_t i = 0, elements = length / element_size; i < (size_t)runs.count; i++)
            apply(runs.to + (int64_t)i * runs.to_stride, runs.from + (int64_t)i * runs.from_stride,
                  elements);
    else if (length == 8)
        copy_runs(runs, 8);
    else if (length == 4)
        copy_runs(runs, 4);
    else if (length == 16)
        copy_runs(runs, 16);
    else
        copy_runs(runs, length);
}

void strided_apply(const struct data *to, const struct data *from, kernel *apply,
                   size_t element_size) {
    struct cursor stacks[2][MOST_WALKED_LEVELS];
    struct side target;
    struct side source;
    side_begin(&target, to, stacks[0]);
    side_begin(&source, from, stacks[1]);
    for (int64_t left = from->bytes;
         left > 0 && side_has_more(&source) && side_has_more(&target);) {
        int64_t to_length = target.blocks.length - target.done;
        int64_t from_length = source.blocks.length - source.done;
        int64_t length = to_length < from_length ? to_length : from_length;
        struct runs runs;
        int64_t to_runs = side_runs(&target, length, &runs.to_stride);
        int64_t from_runs = side_runs(&source, length, &runs.from_stride);
        runs.count = to_runs < from_runs ? to_runs : from_runs;
        runs.to = side_take(&target, length, runs.count);
        runs.from = side_take(&source, length, runs.count);
        apply_to_runs(runs, (size_t)length, apply, element_size);
        left -= runs.count * length;
    }
}
