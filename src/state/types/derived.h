/* Takes a derived datatype apart. */
#pragma once

#include "mpi/library.h"
#include "state/types/datatype.h"

/* The builder has failed if the type is past a limit. */
const struct typemap *derived_typemap(struct typemap_builder *builder, MPI_Datatype type);

/* For a type past a limit: the predefined type of all its data, or NULL. Slow, and not cached. */
const struct datatype *derived_basic_type(MPI_Datatype type);
