#include "state/types/datatype.h"

#include "util/arithmetic.h"

#include <stdlib.h>

#define BIT(use) (1U << (use))

uint32_t uses_of_group(enum type_group group) {
    const uint32_t always = BIT(REDUCE_REPLACE) | BIT(REDUCE_NO_OP);
    const uint32_t extremes = BIT(REDUCE_MAX) | BIT(REDUCE_MIN);
    const uint32_t arithmetic = BIT(REDUCE_SUM) | BIT(REDUCE_PROD);
    const uint32_t swaps = BIT(USE_IN_COMPARE_AND_SWAP);
    const uint32_t logic = BIT(REDUCE_LAND) | BIT(REDUCE_LOR) | BIT(REDUCE_LXOR) | swaps;
    const uint32_t bits = BIT(REDUCE_BAND) | BIT(REDUCE_BOR) | BIT(REDUCE_BXOR) | swaps;
    const uint32_t uses[] = {[GROUP_C_INTEGER] = extremes | arithmetic | bits | logic,
                             [GROUP_FORTRAN_INTEGER] = extremes | arithmetic | bits,
                             [GROUP_ADDRESS] = extremes | arithmetic | bits,
                             [GROUP_FLOATING] = extremes | arithmetic,
                             [GROUP_COMPLEX] = arithmetic,
                             [GROUP_LOGICAL] = logic,
                             [GROUP_BYTE] = bits,
                             [GROUP_PAIR] = BIT(REDUCE_MAXLOC) | BIT(REDUCE_MINLOC),
                             [GROUP_FOREIGN] = ~BIT(REDUCTIONS)};
    return always | uses[group];
}

static int64_t safe_count_of(const struct shape *shape) {
    if (shape->size == 0 || shape->size > SAFE_BYTES || shape->true_extent > SAFE_BYTES ||
        llabs(shape->true_lb / 2) > SAFE_BYTES / 2)
        return 0;
    if (shape->extent < 0 || shape->extent > SAFE_BYTES)
        return 1;
    return SAFE_BYTES / (int64_t)larger((uint64_t)shape->extent, (uint64_t)shape->size);
}

void datatype_complete(struct datatype *type) {
    const struct typemap *map = type->map;
    if (!map)
        return;
    struct shape *shape = &type->shape;
    *shape = (struct shape){map->size, shape->extent, map->first, map->end - map->first};
    type->pattern = map->signature.pattern;
    type->step_bits = map->step_bits | (uint64_t)shape->extent;
    type->safe_count = safe_count_of(shape);
    if (map->is_disjoint)
        type->writable_count =
            shape->extent >= shape->true_extent ? type->safe_count : type->safe_count > 0;
    if (map->is_dense && map->first == 0 && shape->extent == map->size)
        type->flat_size = (size_t)map->size;
    type->basic = map->basic;
    if (datatype_is_predefined(type)) {
        type->uses = uses_of_group(type->group);
    } else if (type->basic) {
        type->uses = type->basic->uses & (BIT(REDUCTIONS) - 1);
        type->misalignment = type->basic->misalignment;
    }
}
