#include "model/types/derived.h"

#include "model/types/arrays.h"
#include "model/types/contents.h"
#include "model/types/predefined.h"

/* NOLINTBEGIN(misc-no-recursion): no deeper than DEEPEST_NESTING, or than the library goes */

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

static const struct typemap *read_type(struct typemap_builder *builder, MPI_Datatype type,
                                       int depth);

/* One instance, with its extent for a stride. */
static struct piece read_child(struct typemap_builder *builder, MPI_Datatype type, int depth) {
    MPI_Count lb = 0;
    MPI_Count extent = 0;
    library.Type_get_extent_x(type, &lb, &extent);
    return (struct piece){read_type(builder, type, depth + 1), 0, 1, extent};
}

static struct piece placed(struct piece one, int64_t offset, int64_t count) {
    return (struct piece){one.child, offset, count, one.stride};
}

static const struct typemap *read_struct(struct typemap_builder *builder,
                                         const struct contents *contents, int depth) {
    struct typemap *map = typemap_begin(builder);
    struct piece one = {0};
    for (int64_t i = 0, count = contents->type_count, known = 0; i < count && !builder->has_failed;
         i++) {
        int64_t length = number_at(contents, 1 + i);
        if (length == 0)
            continue;
        if (!one.child || contents->types[i] != contents->types[known])
            one = read_child(builder, contents->types[known = i], depth);
        typemap_add(builder, map, placed(one, number_at(contents, 1 + count + i), length));
    }
    return typemap_finish(builder, map);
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
        return subarray_typemap(builder, contents, one);
    case MPI_COMBINER_DARRAY:
        return darray_typemap(builder, contents, one);
    default:
        builder->has_failed = true;
        return &empty_typemap;
    }
}

static const struct typemap *read_type(struct typemap_builder *builder, MPI_Datatype type,
                                       int depth) {
    struct contents contents;
    const struct datatype *basic = predefined_find(type, &contents);
    if (basic)
        return basic->map;
    builder->has_failed |= depth >= DEEPEST_NESTING || combiner_is_basic(contents.combiner) ||
                           ++builder->used > MOST_PIECES;
    if (builder->has_failed)
        return &empty_typemap;
    const struct typemap *map = &empty_typemap;
    if (!contents_read(type, &contents))
        builder->has_failed = true;
    else if (contents.combiner == MPI_COMBINER_STRUCT)
        map = read_struct(builder, &contents, depth);
    else if (contents.type_count > 0) /* Open MPI makes an empty type of nothing. */
        map = combine(builder, &contents, read_child(builder, contents.types[0], depth));
    contents_free(&contents);
    return map;
}

const struct typemap *derived_typemap(struct typemap_builder *builder, MPI_Datatype type) {
    return read_type(builder, type, 0);
}

static bool adds_data(const struct contents *parent, MPI_Count child) {
    MPI_Count size = 0;
    library.Type_size_x(parent->types[child], &size);
    return size > 0 && (parent->combiner != MPI_COMBINER_STRUCT || number_at(parent, 1 + child));
}

const struct datatype *derived_basic_type(MPI_Datatype type) {
    struct contents contents;
    const struct datatype *basic = predefined_find(type, &contents);
    if (basic || combiner_is_basic(contents.combiner))
        return basic;
    bool is_uniform = contents_read(type, &contents);
    for (MPI_Count i = 0; is_uniform && i < contents.type_count; i++) {
        if (!adds_data(&contents, i))
            continue;
        const struct datatype *next = derived_basic_type(contents.types[i]);
        is_uniform = next && (!basic || basic == next);
        basic = next;
    }
    contents_free(&contents);
    return is_uniform ? basic : NULL;
}

/* NOLINTEND(misc-no-recursion) */
