/* The library's predefined datatypes and operations. */
#pragma once

#include "state/types/contents.h"
#include "state/types/datatype.h"
#include "util/handle_map.h"

/* Every analysed type. The predefined are entered first, and so have the quickest slots. */
INTERNAL struct handle_map known_types;

/* Once, in MPI_Init, while no other thread can see the error handlers change. */
void predefined_learn(void);

/* Finds a predefined type, which may be from MPI_Type_create_f90_* or the library's own. For a
 * derived type it returns NULL and gives the envelope. */
const struct datatype *predefined_find(MPI_Datatype type, struct contents *envelope);

bool type_is_committed(MPI_Datatype type);

/* Asks the library for a type's size and extents. False for an invalid type. */
bool shape_of(MPI_Datatype type, struct shape *shape);

__attribute__((const)) enum reduction rarer_reduction_of(MPI_Op op);

INLINE enum reduction reduction_of(MPI_Op op) {
    if (op == MPI_SUM)
        return REDUCE_SUM;
    if (op == MPI_REPLACE)
        return REDUCE_REPLACE;
    return op == MPI_NO_OP ? REDUCE_NO_OP : rarer_reduction_of(op);
}
