/* The predefined datatypes and what each op does to them, worked out without MPI's help.
 * Elements are handled packed: a pair's index follows its value directly. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

enum op { MAX, MIN, SUM, PROD, LAND, LOR, LXOR, BAND, BOR, BXOR, MAXLOC, MINLOC, REPLACE, NO_OP };
enum { OPS = NO_OP + 1, MAX_ELEMENT = 32 };

/* The standard's groups, which decide the ops. Addresses count as Fortran integers. */
enum group { C_INTEGER, FORTRAN_INTEGER, FLOATING, COMPLEX, LOGICAL, BYTE, PAIR, TEXT };

struct number {
    enum { SIGNED, UNSIGNED, IEEE, LONG_DOUBLE } format;
    int size;
};

struct element {
    const char *name;
    MPI_Datatype type;
    enum group group;
    struct number first, second; /* the second is an imaginary part or an index, if any */
};

/* The predefined types that this MPI has. */
const struct element *predefined_elements(int *count);

MPI_Op mpi_op(enum op op);
const char *op_name(enum op op);
int size_of(const struct element *element);
bool takes_op(const struct element *element, enum op op);
bool takes_swap(const struct element *element);

/* Floating-point values are small, so that sums and products of a few are exact. */
void draw_value(const struct element *element, unsigned char *value);
/* False for a NaN, or a logical that is neither true nor false. */
bool is_proper(const struct element *element, const unsigned char *value);
/* The x87's long double leaves six bytes unused, which may hold anything. */
bool is_unused_byte(const struct element *element, int byte);
void combine(const struct element *element, enum op op, unsigned char *target,
             const unsigned char *origin);
