/* Where the bytes of a count and a datatype lie, and random derived datatypes. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* A layout's bytes lie less than REACH from its buffer's address, on either side. */
enum { REACH = 2048, MAX_BYTES = 1024 };

struct layout {
    MPI_Datatype type;
    int count;
    int size;
    int low, high; /* the lowest offset, and one past the highest */
    bool overlaps;
    short offsets[MAX_BYTES]; /* of each byte, in the order of transfer */
};

/* Asks MPI_Pack. False if the layout is too large. */
bool map_layout(struct layout *layout, int count, MPI_Datatype type);
void gather(const struct layout *layout, const unsigned char *buffer, unsigned char *packed);
void scatter(const struct layout *layout, unsigned char *buffer, const unsigned char *packed,
             int size);

/* `base` itself, or a committed type that nests up to `depth` constructors around it. */
MPI_Datatype random_type(MPI_Datatype base, int depth);
/* Frees a type unless it is `base`. */
void release_type(MPI_Datatype type, MPI_Datatype base);
