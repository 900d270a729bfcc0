#include "fixups/window/strided.h"

#include "util/arithmetic.h"

#include <string.h>

struct side {
    struct piece row;
    struct walk walk;
    struct block_row blocks;
    int64_t done; /* bytes of the first of those blocks */
    uintptr_t base;
};

INLINE void side_begin(struct side *side, const struct data *data, struct cursor *stack) {
    side->base = (uintptr_t)data->address;
    side->done = 0;
    side->row = datatype_row(data->known, 0, data->count);
    side->walk = data->flat ? (struct walk){0} : walk_begin(&side->row, stack);
    side->blocks = (struct block_row){0, data->bytes, data->flat, 0};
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
    struct block_row *blocks = &side->blocks;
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
INLINE void copy_runs_of(struct runs runs, size_t length) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < runs.count; i++)
        memmove(runs.to + i * runs.to_stride, runs.from + i * runs.from_stride, length);
}

INLINE void copy_runs(struct runs runs, int64_t length) {
    if (length == 8)
        copy_runs_of(runs, 8);
    else if (length == 4)
        copy_runs_of(runs, 4);
    else if (length == 16)
        copy_runs_of(runs, 16);
    else
        copy_runs_of(runs, (size_t)length);
}

/* A kernel takes longer to start than to do a short run, so those are gathered for it. */
static void reduce_runs(struct runs runs, int64_t length, kernel *apply, size_t element_size) {
    enum { SHORT_RUN = 16, BATCH = 32 };
    _Alignas(KERNEL_LINE) char into[BATCH * SHORT_RUN];
    _Alignas(KERNEL_LINE) char from[BATCH * SHORT_RUN];
    size_t elements = (size_t)length / element_size;
    for (int64_t done = 0, step = 1; done < runs.count; done += step) {
        char *target = runs.to + done * runs.to_stride;
        const char *origin = runs.from + done * runs.from_stride;
        step = length > SHORT_RUN ? 1 : (int64_t)smaller((uint64_t)(runs.count - done), BATCH);
        if (step == 1) {
            apply(target, origin, elements);
            continue;
        }
        copy_runs((struct runs){into, target, length, runs.to_stride, step}, length);
        if (runs.from_stride != length)
            copy_runs((struct runs){from, origin, length, runs.from_stride, step}, length);
        apply(into, runs.from_stride == length ? origin : from, elements * (size_t)step);
        copy_runs((struct runs){target, into, runs.to_stride, length, step}, length);
    }
}

INLINE void apply_to_runs(struct runs runs, int64_t length, kernel *apply, size_t element_size) {
    if (apply)
        reduce_runs(runs, length, apply, element_size);
    else
        copy_runs(runs, length);
}

static NOINLINE void walk_both(const struct data *to, const struct data *from, kernel *apply,
                               size_t element_size) {
    struct cursor stacks[2][MOST_WALKED_LEVELS];
    struct side target;
    struct side source;
    side_begin(&target, to, stacks[0]);
    side_begin(&source, from, stacks[1]);
    while (side_has_more(&source) && side_has_more(&target)) {
        int64_t to_length = target.blocks.length - target.done;
        int64_t from_length = source.blocks.length - source.done;
        int64_t length = to_length < from_length ? to_length : from_length;
        struct runs runs;
        int64_t to_runs = side_runs(&target, length, &runs.to_stride);
        int64_t from_runs = side_runs(&source, length, &runs.from_stride);
        runs.count = to_runs < from_runs ? to_runs : from_runs;
        runs.to = side_take(&target, length, runs.count);
        runs.from = side_take(&source, length, runs.count);
        apply_to_runs(runs, length, apply, element_size);
    }
}

/* The piece, if the data is one strided row, as a vector is; otherwise NULL. */
INLINE const struct piece *only_row(const struct data *data) {
    const struct typemap *map = data->known->map;
    return !data->flat && data->count == 1 && map->piece_count == 1 && map->pieces->child->is_dense
               ? map->pieces
               : NULL;
}

/* A row and a flat buffer of the same size need no walk. */
void strided_apply(const struct data *to, const struct data *from, kernel *apply,
                   size_t element_size) {
    const struct piece *row = from->flat ? only_row(to) : to->flat ? only_row(from) : NULL;
    if (!row || to->bytes != from->bytes) {
        walk_both(to, from, apply, element_size);
        return;
    }
    struct block_row blocks = blocks_of(row, (uintptr_t)(from->flat ? to : from)->address);
    apply_to_runs(from->flat ? (struct runs){(char *)blocks.at, from->address, blocks.stride,
                                             blocks.length, blocks.count}
                             : (struct runs){to->address, (char *)blocks.at, blocks.length,
                                             blocks.stride, blocks.count},
                  blocks.length, apply, element_size);
}
