/* Which bytes a datatype names, and as what: a tree of repetitions, whose size does not depend on
 * their counts. A finished map never changes. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What makes two basic types the same. */
enum equivalence { BY_NAME, BY_REPRESENTATION, EQUIVALENCES };

/* A sequence of basic types as a polynomial hash, so that two can be compared at once however they
 * were put together and however long they are. All zeros is the empty sequence. */
struct signature {
    int64_t length;
    uint64_t pattern; /* equal for two that repeat one shorter sequence; not always the reverse */
    uint64_t hash[EQUIVALENCES];
    uint64_t shift; /* the multiplier to the power of the length */
};

struct signature signature_of_basic(uint64_t name, uint64_t representation);

/* `count` copies of `child`, the first at `offset`. */
struct piece {
    const struct typemap *child;
    int64_t offset;
    int64_t count;
    int64_t stride;
};

struct typemap {
    int64_t size;
    int64_t first; /* its true bounds; both 0 if it is empty */
    int64_t end;
    uint64_t step_bits; /* all that are set in some distance between its predefined types */
    struct signature signature;
    const struct datatype *leaf;  /* if it is one basic type, and has no pieces */
    const struct datatype *basic; /* the predefined type of all its data, if there is just one */
    bool is_dense;                /* every byte from first to end, in order */
    bool is_disjoint;             /* its strides alone prove that no byte comes twice */
    struct piece *pieces;         /* none is empty */
    size_t height;                /* the levels of pieces below it */
    size_t piece_count;
    size_t piece_room;
    struct typemap *next; /* of the same builder */
};

/* All zeros is a new builder. After a failure it can still be used, but its maps mean nothing. */
struct typemap_builder {
    struct typemap *made;
    size_t parts;
    bool has_failed;
};

extern const struct typemap empty_typemap;

/* Counts a map, a piece or a type that is read. Returns false after a failure. */
bool typemap_count_part(struct typemap_builder *builder);

/* NULL after a failure, which the next two accept. */
struct typemap *typemap_begin(struct typemap_builder *builder);
void typemap_add(struct typemap_builder *builder, struct typemap *map, struct piece piece);
const struct typemap *typemap_finish(struct typemap_builder *builder, struct typemap *map);

/* Begins, adds and finishes a map of one piece. */
const struct typemap *typemap_of(struct typemap_builder *builder, struct piece piece);

/* Frees every map that a builder has made. */
void typemaps_free(struct typemap *made);

/* A walk gives the bytes of a piece in the order of the data, a strided row at a time. Offsets are
 * unsigned, since a sum may pass out of range on its way to a byte that is not. */

/* `count` runs of `length` bytes. */
struct block_row {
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
INLINE struct block_row blocks_of(const struct piece *piece, uint64_t base) {
    uint64_t at = base + (uint64_t)piece->offset + (uint64_t)piece->child->first;
    return piece_is_dense(piece)
               ? (struct block_row){at, piece->child->size * piece->count, 1, 0}
               : (struct block_row){at, piece->child->size, piece->count, piece->stride};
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
INLINE bool walk_next(struct walk *walk, struct block_row *blocks) {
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

/* Returns whether to go on. */
typedef bool run_visitor(void *context, int64_t first, int64_t end);

/* Visits the runs of bytes in the order of the data. Returns false if it was stopped. The piece's
 * bounds must fit 64 bits. */
bool piece_walk(const struct piece *piece, run_visitor *visit, void *context);

/* False if the bounds do not fit 64 bits. */
bool piece_bounds(const struct piece *piece, int64_t *first, int64_t *end);

/* Whether the strides alone prove that no byte comes twice. */
bool piece_is_disjoint(const struct piece *piece);

/* The first element at which the signatures of two pieces differ, within the shorter; or -1. Their
 * sizes must fit 64 bits. */
int64_t first_difference(const struct piece *a, const struct piece *b,
                         enum equivalence equivalence);

const struct datatype *basic_type_at(const struct piece *piece, int64_t place);
