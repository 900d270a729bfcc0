#include "state/types/arrays.h"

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

/* From the axis whose elements are adjacent, outwards. */
static int axis_at(const struct array *array, int step) {
    return array->order == MPI_ORDER_FORTRAN ? step : array->dimensions - 1 - step;
}

/* Gives the stride of the next axis. No offset along this one can then overflow. */
static bool span_axis(struct typemap_builder *builder, const struct array *array, int axis,
                      int64_t stride, int64_t *next) {
    builder->has_failed |= __builtin_mul_overflow(stride, size_at(array, 0, axis), next);
    return !builder->has_failed;
}

const struct typemap *subarray_typemap(struct typemap_builder *builder,
                                       const struct contents *contents, struct piece element) {
    enum { SIZES, LENGTHS, STARTS, LISTS };
    struct array array = read_array(contents, 0, LISTS);
    const struct typemap *map = element.child;
    int64_t stride = element.stride;
    for (int step = 0; step < array.dimensions; step++) {
        int axis = axis_at(&array, step);
        int64_t next = 0;
        if (!span_axis(builder, &array, axis, stride, &next))
            break;
        map = typemap_of(builder, (struct piece){map, size_at(&array, STARTS, axis) * stride,
                                                 size_at(&array, LENGTHS, axis), stride});
        stride = next;
    }
    return map;
}

/* Every distribution deals blocks round the processes of its axis. The last may be short. */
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
    struct distribution distribution = {size_at(array, 0, axis), blocks[axis], processes[axis],
                                        array->contents->integers[1]};
    for (int later = array->dimensions - 1; later > axis; later--)
        distribution.own /= processes[later];
    distribution.own %= distribution.processes;
    if (kinds[axis] == MPI_DISTRIBUTE_NONE || distribution.block == MPI_DISTRIBUTE_DFLT_DARG)
        distribution.block = kinds[axis] == MPI_DISTRIBUTE_CYCLIC
                                 ? 1
                                 : (distribution.size - 1) / distribution.processes + 1;
    return distribution;
}

static const struct typemap *share_of(struct typemap_builder *builder,
                                      struct distribution distribution, const struct typemap *inner,
                                      int64_t stride) {
    int64_t start = distribution.own * distribution.block;
    int64_t round = distribution.processes * distribution.block;
    int64_t whole = distribution.size - start < distribution.block
                        ? 0
                        : (distribution.size - start - distribution.block) / round + 1;
    int64_t rest_at = start + whole * round;
    const struct typemap *block =
        whole ? typemap_of(builder, (struct piece){inner, 0, distribution.block, stride}) : NULL;
    struct typemap *map = typemap_begin(builder);
    if (whole)
        typemap_add(builder, map,
                    (struct piece){block, start * stride, whole, whole > 1 ? round * stride : 0});
    if (rest_at < distribution.size)
        typemap_add(builder, map,
                    (struct piece){inner, rest_at * stride, distribution.size - rest_at, stride});
    return typemap_finish(builder, map);
}

const struct typemap *darray_typemap(struct typemap_builder *builder,
                                     const struct contents *contents, struct piece element) {
    struct array array = read_array(contents, 2, 1);
    const struct typemap *map = element.child;
    int64_t stride = element.stride;
    for (int step = 0; step < array.dimensions; step++) {
        struct distribution distribution = distribution_of(&array, axis_at(&array, step));
        int64_t next = 0;
        builder->has_failed |= distribution.block <= 0;
        if (!span_axis(builder, &array, axis_at(&array, step), stride, &next))
            break;
        map = share_of(builder, distribution, map, stride);
        stride = next;
    }
    return map;
}
