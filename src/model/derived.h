/* What a derived datatype is made of. */
#pragma once

#include "model/predefined.h"

struct composition {
    struct predefined basic; /* no type if it has no data */
    bool mixed;              /* of several predefined types */
    bool is_run;             /* no more than a row of its basic type */
};

/* Works for a predefined type too. Returns an MPI error class. */
int composition_of(MPI_Datatype type, struct composition *composition);

/* MPICH counts a struct's empty members into its true bounds. This takes them out again. */
void shape_tighten(MPI_Datatype type, struct shape *shape);
