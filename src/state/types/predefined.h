/* The library's predefined datatypes and operations. */
#pragma once

#include "state/types/contents.h"
#include "state/types/datatype.h"
#include "util/handle_map.h"

/* Derived ones too. The predefined come first, and so have the quickest slots. */
INTERNAL struct handle_map known_types;

/* Once, in MPI_Init, while no other thread can see the error handlers change. */
void predefined_learn(void);

/* Also for one from MPI_Type_create_f90_*, or of the library's own. For any other type it gives
 * NULL and the envelope. */
const struct datatype *predefined_find(MPI_Datatype type, struct contents *envelope);

/* As the library has it. */
bool shape_of(MPI_Datatype type, struct shape *shape);

__attribute__((const)) enum reduction rarer_reduction_of(MPI_Op op);

INLINE enum reduction reduction_of(MPI_Op op) {
    if (op == MPI_SUM)
        return REDUCE_SUM;
    if (op == MPI_REPLACE)
        return REDUCE_REPLACE;
    return op == MPI_NO_OP ? REDUCE_NO_OP : rarer_reduction_of(op);
}
