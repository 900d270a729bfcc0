#include "state/types/derived.h"

#include "report/limits.h"
#include "state/types/contents.h"
#include "state/types/predefined.h"

#include <stdlib.h>

/* A type whose members are being read. It is on the heap, as the caller's stack may be small. */
struct level {
    struct level *outer;
    int depth;
    struct contents contents;
    int64_t member;       /* the one that is read next */
    struct piece one;     /* an instance of the last that was read, with its extent for a stride */
    MPI_Datatype last;    /* the handle of that */
    struct typemap *made; /* of a struct, so far */
};

/* Puts a level for a derived type on top of the others. */
static bool push(struct level **top, MPI_Datatype type, const struct contents *envelope) {
    struct level *level = malloc(sizeof *level);
    if (!level)
        return false;
    *level = (struct level){*top, *top ? (*top)->depth + 1 : 1, .contents = *envelope};
    *top = level;
    return contents_read(type, &level->contents);
}

static void pop(struct level **top) {
    struct level *level = *top;
    *top = level->outer;
    contents_free(&level->contents);
    free(level);
}

/* A constructor's arguments in their order, whether or not it was a large-count one. */
static int64_t number_at(const struct contents *contents, int64_t place) {
    if (contents->large_count)
        return contents->larges[place];
    return place < contents->integer_count ? contents->integers[place]
                                           : contents->addresses[place - contents->integer_count];
}

static int64_t scaled(struct typemap_builder *builder, int64_t number, int64_t unit) {
    builder->has_failed |= __builtin_mul_overflow(number, unit, &number);
    return number;
}

static struct piece placed(struct piece one, int64_t offset, int64_t count) {
    return (struct piece){one.child, offset, count, one.stride};
}

static const struct typemap *read_struct(struct typemap_builder *builder, struct level *level) {
    const struct contents *contents = &level->contents;
    if (!level->made)
        level->made = typemap_begin(builder);
    for (; level->member < contents->type_count && !builder->has_failed; level->member++) {
        int64_t length = number_at(contents, 1 + level->member);
        if (length == 0)
            continue;
        if (!level->one.child || contents->types[level->member] != level->last)
            return NULL;
        int64_t offset = number_at(contents, 1 + contents->type_count + level->member);
        typemap_add(builder, level->made, placed(level->one, offset, length));
    }
    return typemap_finish(builder, level->made);
}

/* `lengths` is 1, or the number of blocks if each has its own. */
static const struct typemap *read_blocks(struct typemap_builder *builder,
                                         const struct contents *contents, struct piece one,
                                         int64_t lengths, int64_t unit) {
    bool are_equal = lengths > 0;
    for (int64_t i = 1; i < lengths; i++)
        are_equal &= number_at(contents, 1 + i) == number_at(contents, 1);
    if (are_equal)
        one.child = typemap_of(builder, placed(one, 0, number_at(contents, 1)));
    struct typemap *map = typemap_begin(builder);
    for (int64_t i = 0; i < number_at(contents, 0) && !builder->has_failed; i++)
        typemap_add(builder, map,
                    placed(one, scaled(builder, number_at(contents, 1 + lengths + i), unit),
                           are_equal ? 1 : number_at(contents, 1 + i)));
    return typemap_finish(builder, map);
}

static const struct typemap *read_vector(struct typemap_builder *builder,
                                         const struct contents *contents, struct piece one,
                                         int64_t unit) {
    const struct typemap *block = typemap_of(builder, placed(one, 0, number_at(contents, 1)));
    return typemap_of(builder, (struct piece){block, 0, number_at(contents, 0),
                                              scaled(builder, number_at(contents, 2), unit)});
}

/* A large-count constructor keeps its sizes apart from its other integers. */
struct array {
    const struct contents *contents;
    const int *sizes;
    const int *rest;
    int dimensions;
    int order;
};

/* `lists` of sizes follow the number of dimensions, which stands at `place`. */
static struct array read_array(const struct contents *contents, int place, int lists) {
    const int *sizes = &contents->integers[place + 1];
    int dimensions = contents->integers[place];
    return (struct array){contents, sizes,
                          contents->large_count ? sizes : sizes + (ptrdiff_t)lists * dimensions,
                          dimensions, contents->integers[contents->integer_count - 1]};
}

static int64_t size_at(const struct array *array, int list, int axis) {
    int place = list * array->dimensions + axis;
    return array->contents->large_count ? array->contents->larges[place] : array->sizes[place];
}

/* Along one axis every distribution is block-cyclic. The last block may be short. */
struct distribution {
    int64_t size;
    int64_t block;
    int64_t processes;
    int64_t own;
};

static struct distribution distribution_of(const struct array *array, int axis) {
    const int *kinds = array->rest;
    const int *blocks = kinds + array->dimensions;
    const int *processes = blocks + array->dimensions;
    struct distribution cyclic = {size_at(array, 0, axis), blocks[axis], processes[axis],
                                  array->contents->integers[1]};
    for (int later = array->dimensions - 1; later > axis; later--)
        cyclic.own /= processes[later];
    cyclic.own %= cyclic.processes;
    if (kinds[axis] == MPI_DISTRIBUTE_NONE || cyclic.block == MPI_DISTRIBUTE_DFLT_DARG)
        cyclic.block =
            kinds[axis] == MPI_DISTRIBUTE_CYCLIC ? 1 : (cyclic.size - 1) / cyclic.processes + 1;
    return cyclic;
}

static const struct typemap *share_of(struct typemap_builder *builder, struct distribution cyclic,
                                      const struct typemap *inner, int64_t stride) {
    if (cyclic.block <= 0) {
        builder->has_failed = true;
        return &empty_typemap;
    }
    int64_t start = cyclic.own * cyclic.block;
    int64_t round = cyclic.processes * cyclic.block;
    int64_t whole =
        cyclic.size - start < cyclic.block ? 0 : (cyclic.size - start - cyclic.block) / round + 1;
    int64_t rest_at = start + whole * round;
    const struct typemap *block =
        whole ? typemap_of(builder, (struct piece){inner, 0, cyclic.block, stride}) : NULL;
    struct typemap *map = typemap_begin(builder);
    if (whole)
        typemap_add(builder, map,
                    (struct piece){block, start * stride, whole, whole > 1 ? round * stride : 0});
    if (rest_at < cyclic.size)
        typemap_add(builder, map,
                    (struct piece){inner, rest_at * stride, cyclic.size - rest_at, stride});
    return typemap_finish(builder, map);
}

/* For a subarray or a distributed array. Goes from the axis whose elements are adjacent, outwards.
 */
static const struct typemap *read_axes(struct typemap_builder *builder,
                                       const struct contents *contents, struct piece one) {
    enum { SIZES, LENGTHS, STARTS, LISTS };
    bool is_subarray = contents->combiner == MPI_COMBINER_SUBARRAY;
    struct array array = is_subarray ? read_array(contents, 0, LISTS) : read_array(contents, 2, 1);
    const struct typemap *map = one.child;
    int64_t stride = one.stride;
    for (int step = 0; step < array.dimensions; step++) {
        int axis = array.order == MPI_ORDER_FORTRAN ? step : array.dimensions - 1 - step;
        int64_t next_stride = 0; /* if that fits, so does every offset along this axis */
        builder->has_failed |=
            __builtin_mul_overflow(stride, size_at(&array, SIZES, axis), &next_stride);
        if (builder->has_failed)
            break;
        map = is_subarray
                  ? typemap_of(builder, (struct piece){map, size_at(&array, STARTS, axis) * stride,
                                                       size_at(&array, LENGTHS, axis), stride})
                  : share_of(builder, distribution_of(&array, axis), map, stride);
        stride = next_stride;
    }
    return map;
}

static const struct typemap *combine(struct typemap_builder *builder,
                                     const struct contents *contents, struct piece one) {
    switch (contents->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return one.child;
    case MPI_COMBINER_CONTIGUOUS:
        return typemap_of(builder, placed(one, 0, number_at(contents, 0)));
    case MPI_COMBINER_VECTOR:
        return read_vector(builder, contents, one, one.stride);
    case MPI_COMBINER_HVECTOR:
        return read_vector(builder, contents, one, 1);
    case MPI_COMBINER_INDEXED:
        return read_blocks(builder, contents, one, number_at(contents, 0), one.stride);
    case MPI_COMBINER_HINDEXED:
        return read_blocks(builder, contents, one, number_at(contents, 0), 1);
    case MPI_COMBINER_INDEXED_BLOCK:
        return read_blocks(builder, contents, one, 1, one.stride);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return read_blocks(builder, contents, one, 1, 1);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        return read_axes(builder, contents, one);
    default:
        builder->has_failed = true;
        return &empty_typemap;
    }
}

/* Returns the level's map, or NULL if its next member must be read first. */
static const struct typemap *read_level(struct typemap_builder *builder, struct level *level) {
    /* Open MPI makes an empty type of nothing. */
    if (builder->has_failed || level->contents.type_count == 0)
        return &empty_typemap;
    if (level->contents.combiner == MPI_COMBINER_STRUCT)
        return read_struct(builder, level);
    return level->one.child ? combine(builder, &level->contents, level->one) : NULL;
}

/* Returns the type's map, or NULL if it has become the top level. */
static const struct typemap *open_type(struct typemap_builder *builder, struct level **top,
                                       MPI_Datatype type) {
    struct contents envelope;
    const struct datatype *basic = predefined_find(type, &envelope);
    if (basic)
        return basic->map;
    builder->has_failed |= combiner_is_basic(envelope.combiner) ||
                           (*top && !WITHIN_LIMIT(TYPE_LEVELS, (*top)->depth + 1));
    if (typemap_count_part(builder) && push(top, type, &envelope))
        return NULL;
    builder->has_failed = true;
    return &empty_typemap;
}

const struct typemap *derived_typemap(struct typemap_builder *builder, MPI_Datatype type) {
    struct level *top = NULL;
    const struct typemap *map = open_type(builder, &top, type);
    while (top) {
        if (map && !builder->has_failed) {
            MPI_Count lb = 0;
            MPI_Count extent = 0;
            top->last = top->contents.types[top->member];
            library.Type_get_extent_x(top->last, &lb, &extent);
            top->one = (struct piece){map, 0, 1, extent};
        }
        map = read_level(builder, top);
        if (map)
            pop(&top);
        else
            map = open_type(builder, &top, top->contents.types[top->member]);
    }
    return map;
}

static bool adds_data(const struct contents *parent, MPI_Count child) {
    MPI_Count size = 0;
    library.Type_size_x(parent->types[child], &size);
    return size > 0 && (parent->combiner != MPI_COMBINER_STRUCT || number_at(parent, 1 + child));
}

/* Finds the next member that has data, at the deepest level that has one left. */
static bool next_member(struct level **top, MPI_Datatype *type) {
    for (; *top; pop(top))
        while ((*top)->member < (*top)->contents.type_count) {
            *type = (*top)->contents.types[(*top)->member];
            if (adds_data(&(*top)->contents, (*top)->member++))
                return true;
        }
    return false;
}

const struct datatype *derived_basic_type(MPI_Datatype type) {
    const struct datatype *common = NULL;
    struct level *top = NULL;
    bool is_uniform = true;
    do {
        struct contents envelope;
        const struct datatype *basic = predefined_find(type, &envelope);
        is_uniform = basic ? !common || common == basic
                           : !combiner_is_basic(envelope.combiner) && push(&top, type, &envelope);
        common = basic ? basic : common;
    } while (is_uniform && next_member(&top, &type));
    while (top)
        pop(&top);
    return is_uniform ? common : NULL;
}
