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

const struct typemap *darray_typemap(struct typemap_builder *builder,
                                     const struct contents *contents, struct piece element) {
    struct array array = read_array(contents, 2, 1);
    const struct typemap *map = element.child;
    int64_t stride = element.stride;
    for (int step = 0; step < array.dimensions; step++) {
        struct distribution cyclic = distribution_of(&array, axis_at(&array, step));
        int64_t next = 0;
        builder->has_failed |= cyclic.block <= 0;
        if (!span_axis(builder, &array, axis_at(&array, step), stride, &next))
            break;
        map = share_of(builder, cyclic, map, stride);
        stride = next;
    }
    return map;
}
