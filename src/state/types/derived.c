#include "state/types/derived.h"

#include "report/limits.h"
#include "state/types/arrays.h"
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
        return array_typemap(builder, contents, one);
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
