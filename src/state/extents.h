/* What each rank gave when a window was made. */
#pragma once

#include "mpi/promise.h"
#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BASE_MODULUS = 8 };

struct extent {
    int64_t size;
    int64_t unit;
    uint64_t max_safe_displacement; /* the highest displacement that needs no care about overflow */
    int32_t base_remainder;         /* its base, modulo BASE_MODULUS */
    int32_t no_locks;               /* an enum promise */
};

struct extents {
    struct extent *of_ranks; /* `common` where they are all the same, or not known */
    unsigned rank_mask;      /* 0 if `of_ranks` is `common` */
    bool are_known;
    struct extent common;
    enum promise any_no_locks;
    /* Since MPI_Win_set_info. */
    _Atomic bool has_new_info;
    _Atomic uint8_t own_no_locks;
    _Atomic bool own_no_locks_is_new;
};

INLINE const struct extent *extent_of(const struct extents *extents, int rank) {
    return &extents->of_ranks[(unsigned)rank & extents->rank_mask];
}
