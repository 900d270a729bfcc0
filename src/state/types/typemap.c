#include "state/types/typemap.h"

#include "report/coverage.h"
#include "report/limits.h"
#include "util/arithmetic.h"
#include "util/compiler.h"
#include "util/hash.h"

#include <stdlib.h>

const struct typemap empty_typemap = {.is_dense = true, .is_disjoint = true};

struct signature signature_of_basic(uint64_t name, uint64_t representation) {
    return (struct signature){1,
                              hash_mix(1, name),
                              {hash_mix(1, name), hash_mix(1, representation)},
                              UINT64_C(0x9e3779b97f4a7c15)};
}

static void join(struct signature *signature, struct signature more) {
    for (int equivalence = 0; equivalence < EQUIVALENCES; equivalence++)
        signature->hash[equivalence] =
            signature->hash[equivalence] * more.shift + more.hash[equivalence];
    signature->shift = signature->length ? signature->shift * more.shift : more.shift;
    signature->length += more.length;
}

static void signature_append(struct signature *signature, const struct signature *more,
                             int64_t times) {
    if (times == 0 || more->length == 0)
        return;
    bool goes_on = signature->length == 0 || signature->pattern == more->pattern;
    for (struct signature doubled = *more;; join(&doubled, doubled)) {
        if (times & 1)
            join(signature, doubled);
        times /= 2;
        if (times == 0)
            break;
    }
    signature->pattern = goes_on ? more->pattern : signature->hash[BY_NAME];
}

bool typemap_count_part(struct typemap_builder *builder) {
    builder->has_failed |= !WITHIN_LIMIT(TYPE_PARTS, ++builder->parts);
    return !builder->has_failed;
}

struct typemap *typemap_begin(struct typemap_builder *builder) {
    struct typemap *map = typemap_count_part(builder) ? malloc(sizeof *map) : NULL;
    builder->has_failed |= !map;
    if (map) {
        *map = empty_typemap;
        map->next = builder->made;
        builder->made = map;
    }
    return map;
}

/* Lists of displacements often have a stride after all. */
static bool extend(struct piece *last, const struct piece *next) {
    int64_t distance = 0;
    int64_t expected = 0;
    if (last->child != next->child || next->count != 1 ||
        __builtin_sub_overflow(next->offset, last->offset, &distance))
        return false;
    if (last->count == 1)
        last->stride = distance;
    if (__builtin_mul_overflow(last->count, last->stride, &expected) || expected != distance)
        return false;
    last->count++;
    return true;
}

void typemap_add(struct typemap_builder *builder, struct typemap *map, struct piece piece) {
    if (builder->has_failed || piece.count <= 0 || piece.child->size == 0 ||
        (map->piece_count && extend(&map->pieces[map->piece_count - 1], &piece)) ||
        !typemap_count_part(builder))
        return;
    if (map->piece_count == map->piece_room) {
        map->piece_room = map->piece_room ? 2 * map->piece_room : 1;
        struct piece *more = realloc(map->pieces, map->piece_room * sizeof *more);
        builder->has_failed = !more;
        if (!more)
            return;
        map->pieces = more;
    }
    map->pieces[map->piece_count++] = piece;
}

bool piece_bounds(const struct piece *piece, int64_t *first, int64_t *end) {
    int64_t reach = 0;
    int64_t width = 0;
    return !(__builtin_mul_overflow(piece->count - 1, piece->stride, &reach) ||
             __builtin_add_overflow(piece->offset, piece->child->first, first) ||
             __builtin_add_overflow(piece->offset, piece->child->end, end) ||
             __builtin_add_overflow(*first, reach < 0 ? reach : 0, first) ||
             __builtin_add_overflow(*end, reach > 0 ? reach : 0, end) ||
             __builtin_sub_overflow(*end, *first, &width));
}

/* Repetitions inside repetitions form a grid, in whatever order they were nested. The grid is
 * disjoint if each stride, from the smallest up, clears all that the smaller ones reach. */
bool piece_is_disjoint(const struct piece *piece) {
    enum { MOST_AXES = 64 }; /* each at least doubles the size */
    struct axis {
        int64_t count, stride;
    } axes[MOST_AXES];
    size_t count = 0;
    for (;; piece = piece->child->pieces) {
        if (piece->count > 1 && count < MOST_AXES) {
            size_t place = count++;
            for (; place > 0 && axes[place - 1].stride > llabs(piece->stride); place--)
                axes[place] = axes[place - 1];
            axes[place] = (struct axis){piece->count, llabs(piece->stride)};
        }
        if (piece->child->piece_count != 1)
            break;
    }
    int64_t reach = piece->child->end - piece->child->first;
    for (const struct axis *axis = axes; axis < axes + count; axis++) {
        if (axis->stride < reach)
            return false;
        reach += (axis->count - 1) * axis->stride;
    }
    return piece->child->is_disjoint;
}

static bool take_in(struct typemap *map, const struct piece *piece) {
    int64_t first = 0;
    int64_t end = 0;
    int64_t size = 0;
    bool is_first = piece == map->pieces;
    if (!piece_bounds(piece, &first, &end) ||
        __builtin_mul_overflow(piece->count, piece->child->size, &size) ||
        __builtin_add_overflow(map->size, size, &map->size))
        return false;
    map->is_dense &= piece_is_dense(piece) && (is_first || first == map->end);
    map->is_disjoint &=
        piece_is_disjoint(piece) && (is_first || first >= map->end || end <= map->first);
    map->basic = is_first || map->basic == piece->child->basic ? piece->child->basic : NULL;
    map->step_bits |= piece->child->step_bits | (piece->count > 1 ? (uint64_t)piece->stride : 0) |
                      (is_first ? 0 : (uint64_t)first - (uint64_t)map->first);
    map->first = is_first || first < map->first ? first : map->first;
    map->end = is_first || end > map->end ? end : map->end;
    map->height = larger(map->height, piece->child->height + 1);
    signature_append(&map->signature, &piece->child->signature, piece->count);
    return !__builtin_sub_overflow(map->end, map->first, &size);
}

const struct typemap *typemap_finish(struct typemap_builder *builder, struct typemap *map) {
    for (size_t i = 0; !builder->has_failed && i < map->piece_count; i++)
        builder->has_failed = !take_in(map, &map->pieces[i]);
    return builder->has_failed ? &empty_typemap : map;
}

const struct typemap *typemap_of(struct typemap_builder *builder, struct piece piece) {
    if (piece.count == 1 && piece.offset == 0)
        return piece.child;
    struct typemap *map = typemap_begin(builder);
    typemap_add(builder, map, piece);
    return typemap_finish(builder, map);
}

void typemaps_free(struct typemap *made) {
    for (struct typemap *next = NULL; made; made = next) {
        next = made->next;
        free(made->pieces);
        free(made);
    }
}

static bool visit_runs(struct walk *walk, run_visitor *visit, void *context) {
    for (struct block_row blocks; walk_next(walk, &blocks);)
        for (; blocks.count > 0; blocks.count--, blocks.at += (uint64_t)blocks.stride)
            if (!visit(context, (int64_t)blocks.at, (int64_t)blocks.at + blocks.length))
                return false;
    return true;
}

bool piece_walk(const struct piece *piece, run_visitor *visit, void *context) {
    if (piece->count <= 0 || piece->child->size == 0)
        return true;
    struct cursor few[16];
    size_t height = piece->child->height;
    struct cursor *stack =
        height <= COUNT_OF(few) || piece->child->is_dense ? few : malloc(height * sizeof *stack);
    if (!stack) {
        coverage_gap("there was no memory to follow a datatype");
        return false;
    }
    struct walk walk = walk_begin(piece, stack);
    bool is_whole = visit_runs(&walk, visit, context);
    if (stack != few)
        free(stack);
    return is_whole;
}

static int64_t length_of(const struct piece *piece) {
    return piece->count * piece->child->signature.length;
}

/* Goes down to the basic type at `place`, and gathers all that comes before it. */
static const struct datatype *descend(const struct piece *piece, int64_t place,
                                      struct signature *before) {
    for (;;) {
        const struct typemap *child = piece->child;
        signature_append(before, &child->signature, place / child->signature.length);
        place %= child->signature.length;
        if (child->leaf)
            return child->leaf;
        for (piece = child->pieces; place >= length_of(piece); piece++) {
            signature_append(before, &piece->child->signature, piece->count);
            place -= length_of(piece);
        }
    }
}

static bool begin_alike(const struct piece *a, const struct piece *b, int64_t length,
                        enum equivalence equivalence) {
    struct signature starts[2] = {0};
    descend(a, length, &starts[0]);
    descend(b, length, &starts[1]);
    return starts[0].hash[equivalence] == starts[1].hash[equivalence];
}

int64_t first_difference(const struct piece *a, const struct piece *b,
                         enum equivalence equivalence) {
    int64_t unlike = length_of(a) < length_of(b) ? length_of(a) : length_of(b);
    if (unlike == 0 || a->child->signature.pattern == b->child->signature.pattern)
        return -1;
    if (!begin_alike(a, b, 1, equivalence))
        return 0;
    if (begin_alike(a, b, unlike, equivalence))
        return -1;
    int64_t alike = 1;
    while (unlike - alike > 1) {
        int64_t middle = alike + (unlike - alike) / 2;
        *(begin_alike(a, b, middle, equivalence) ? &alike : &unlike) = middle;
    }
    return alike;
}

const struct datatype *basic_type_at(const struct piece *piece, int64_t place) {
    return descend(piece, place, &(struct signature){0});
}
