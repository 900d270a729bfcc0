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

/* Goes from the axis whose elements are adjacent, outwards. */
const struct typemap *array_typemap(struct typemap_builder *builder,
                                    const struct contents *contents, struct piece element) {
    enum { SIZES, LENGTHS, STARTS, LISTS };
    bool is_subarray = contents->combiner == MPI_COMBINER_SUBARRAY;
    struct array array = is_subarray ? read_array(contents, 0, LISTS) : read_array(contents, 2, 1);
    const struct typemap *map = element.child;
    int64_t stride = element.stride;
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
