/* The list of predefined datatypes. */
#include "shared/model/elements.h"

enum { MAX_ELEMENTS = 96 };

static struct element elements[MAX_ELEMENTS];
static int known;

/* Unless it is given, the size of the second number is that of the first. */
static void add(const char *name, MPI_Datatype type, enum group group, struct number first,
                struct number second) {
    int size = 0;
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_size(type, &size);
    if (size == 0)
        return;
    if (group != COMPLEX && group != PAIR)
        second.size = 0;
    else if (second.size == 0)
        second.size = size / 2;
    first.size = size - second.size;
    elements[known++] = (struct element){name, type, group, first, second};
}

#define ADD_TYPE(type, group, format)                                                              \
    add(#type, type, group, (struct number){format, 0}, (struct number){format, 0})
#define ADD_C_PAIR(type, format)                                                                   \
    add(#type, type, PAIR, (struct number){format, 0}, (struct number){SIGNED, sizeof(int)})

static void add_c_types(void) {
    ADD_TYPE(MPI_SIGNED_CHAR, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_SHORT, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_INT, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_LONG, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_LONG_LONG, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_INT8_T, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_INT16_T, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_INT32_T, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_INT64_T, C_INTEGER, SIGNED);
    ADD_TYPE(MPI_UNSIGNED_CHAR, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UNSIGNED_SHORT, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UNSIGNED, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UNSIGNED_LONG, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UNSIGNED_LONG_LONG, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UINT8_T, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UINT16_T, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UINT32_T, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_UINT64_T, C_INTEGER, UNSIGNED);
    ADD_TYPE(MPI_AINT, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_OFFSET, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_COUNT, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_FLOAT, FLOATING, IEEE);
    ADD_TYPE(MPI_DOUBLE, FLOATING, IEEE);
    ADD_TYPE(MPI_LONG_DOUBLE, FLOATING, LONG_DOUBLE);
    ADD_TYPE(MPI_C_FLOAT_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_C_DOUBLE_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, LONG_DOUBLE);
    ADD_TYPE(MPI_C_BOOL, LOGICAL, UNSIGNED);
    ADD_TYPE(MPI_BYTE, BYTE, UNSIGNED);
    ADD_TYPE(MPI_CHAR, TEXT, UNSIGNED);
    ADD_TYPE(MPI_WCHAR, TEXT, UNSIGNED);
    ADD_C_PAIR(MPI_SHORT_INT, SIGNED);
    ADD_C_PAIR(MPI_2INT, SIGNED);
    ADD_C_PAIR(MPI_LONG_INT, SIGNED);
    ADD_C_PAIR(MPI_FLOAT_INT, IEEE);
    ADD_C_PAIR(MPI_DOUBLE_INT, IEEE);
    ADD_C_PAIR(MPI_LONG_DOUBLE_INT, LONG_DOUBLE);
}

static void add_cxx_types(void) {
    ADD_TYPE(MPI_CXX_BOOL, LOGICAL, UNSIGNED);
    ADD_TYPE(MPI_CXX_FLOAT_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX, LONG_DOUBLE);
}

static void add_fortran_types(void) {
    ADD_TYPE(MPI_INTEGER, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_REAL, FLOATING, IEEE);
    ADD_TYPE(MPI_DOUBLE_PRECISION, FLOATING, IEEE);
    ADD_TYPE(MPI_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_DOUBLE_COMPLEX, COMPLEX, IEEE);
    ADD_TYPE(MPI_LOGICAL, LOGICAL, UNSIGNED);
    ADD_TYPE(MPI_CHARACTER, TEXT, UNSIGNED);
    ADD_TYPE(MPI_2INTEGER, PAIR, SIGNED);
    ADD_TYPE(MPI_2REAL, PAIR, IEEE);
    ADD_TYPE(MPI_2DOUBLE_PRECISION, PAIR, IEEE);
#ifdef MPI_INTEGER8 /* an Open MPI without Fortran does not name the sized types */
    ADD_TYPE(MPI_INTEGER1, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_INTEGER2, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_INTEGER4, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_INTEGER8, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(MPI_REAL4, FLOATING, IEEE);
    ADD_TYPE(MPI_REAL8, FLOATING, IEEE);
    ADD_TYPE(MPI_COMPLEX8, COMPLEX, IEEE);
    ADD_TYPE(MPI_COMPLEX16, COMPLEX, IEEE);
#endif
}

/* Fortran's parameterised types have no names, but the standard counts them as predefined. */
static void add_fortran_kinds(void) {
    MPI_Datatype f90_integer, f90_real, f90_complex;
    MPI_Type_create_f90_integer(9, &f90_integer);
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &f90_real);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &f90_complex);
    ADD_TYPE(f90_integer, FORTRAN_INTEGER, SIGNED);
    ADD_TYPE(f90_real, FLOATING, IEEE);
    ADD_TYPE(f90_complex, COMPLEX, IEEE);
}

const struct element *predefined_elements(int *count) {
    if (known == 0) {
        add_c_types();
        add_cxx_types();
        const int without_fortran = known;
        add_fortran_types();
        if (known > without_fortran)
            add_fortran_kinds();
    }
    *count = known;
    return elements;
}
