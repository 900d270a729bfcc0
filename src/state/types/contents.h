/* The arguments that a derived datatype was built with, as the library gives them back. */
#pragma once

#include "mpi/library.h"

struct contents {
    int combiner;
    MPI_Count integer_count, address_count, large_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *larges; /* after a _c constructor: in place of addresses and most integers */
    MPI_Datatype *types;
};

/* Reads only the combiner and the counts. */
bool contents_read_envelope(MPI_Datatype type, struct contents *contents);

bool combiner_is_basic(int combiner);

/* Reads the arrays, for a type that is not basic. contents_free must follow, even a failure. */
bool contents_read(MPI_Datatype type, struct contents *contents);

void contents_free(struct contents *contents);
