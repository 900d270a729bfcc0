/* The library's predefined datatypes and operations. */
#pragma once

#include "base/handle_map.h"
#include "model/elements.h"
#include "model/library.h"
#include "model/span.h"

struct predefined {
    size_t flat_size; /* 0 for a pair with padding, which a plain copy would overwrite */
    enum element element;
    MPI_Datatype type;
    struct shape shape;
};

INTERNAL struct handle_map predefined_types;

/* Once, in MPI_Init, while no other thread can see the error handlers change. */
void predefined_learn(void);

/* NULL for a derived type, or one of the library's own. */
INLINE const struct predefined *predefined_find(MPI_Datatype type) {
    return handle_map_recall(&predefined_types, (uintptr_t)type);
}

/* For a type from MPI_Type_create_f90_*, or a named one that is not in the table. */
struct predefined predefined_describe(MPI_Datatype type, int combiner);

int shape_of(MPI_Datatype type, struct shape *shape);

enum reduction rarer_reduction_of(MPI_Op op);

INLINE enum reduction reduction_of(MPI_Op op) {
    if (op == MPI_SUM)
        return REDUCE_SUM;
    if (op == MPI_REPLACE)
        return REDUCE_REPLACE;
    return op == MPI_NO_OP ? REDUCE_NO_OP : rarer_reduction_of(op);
}
