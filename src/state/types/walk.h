/* Steps through the bytes of a type map in the order of the data, a strided row at a time. Offsets
 * are unsigned, since a sum may pass out of range on its way to a byte that is not. */
#pragma once

#include "state/types/typemap.h"
#include "util/compiler.h"

/* `count` runs of `length` bytes. */
struct blocks {
    uint64_t at;
    int64_t length;
    int64_t count;
    int64_t stride;
};

/* How far a walk has come in one piece. */
struct cursor {
    const struct piece *piece;
    uint64_t at;   /* of the current copy */
    int64_t round; /* the number of that copy */
    size_t next;   /* among its pieces */
};

struct walk {
    struct cursor *stack;
    size_t depth;
    const struct piece *only; /* if the whole is one row, until that is given */
};

INLINE bool piece_is_dense(const struct piece *piece) {
    return piece->child->is_dense && (piece->count == 1 || piece->stride == piece->child->size);
}

/* For a piece whose child is dense. */
INLINE struct blocks blocks_of(const struct piece *piece, uint64_t base) {
    uint64_t at = base + (uint64_t)piece->offset + (uint64_t)piece->child->first;
    return piece_is_dense(piece)
               ? (struct blocks){at, piece->child->size * piece->count, 1, 0}
               : (struct blocks){at, piece->child->size, piece->count, piece->stride};
}

/* The piece must have data. Unless its child is dense, `stack` needs room for the child's height.
 */
INLINE struct walk walk_begin(const struct piece *piece, struct cursor *stack) {
    if (piece->child->is_dense)
        return (struct walk){stack, 0, piece};
    stack[0] = (struct cursor){piece, .at = (uint64_t)piece->offset};
    return (struct walk){stack, 1, NULL};
}

/* False at the end. */
INLINE bool walk_next(struct walk *walk, struct blocks *blocks) {
    if (walk->only) {
        *blocks = blocks_of(walk->only, 0);
        walk->only = NULL;
        return true;
    }
    while (walk->depth > 0) {
        struct cursor *top = &walk->stack[walk->depth - 1];
        if (top->next == top->piece->child->piece_count) {
            top->next = 0;
            top->at += (uint64_t)top->piece->stride;
            walk->depth -= ++top->round == top->piece->count;
            continue;
        }
        const struct piece *inner = &top->piece->child->pieces[top->next++];
        if (inner->child->is_dense) {
            *blocks = blocks_of(inner, top->at);
            return true;
        }
        walk->stack[walk->depth++] =
            (struct cursor){inner, .at = top->at + (uint64_t)inner->offset};
    }
    return false;
}
