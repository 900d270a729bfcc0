#include "model/predefined.h"

#include <limits.h>

struct handle_map predefined_types;

/* What a type is; the library tells how big, which for Fortran's depends on how it was built. */
enum family {
    SIGNED,
    UNSIGNED,
    C_REAL,
    FORTRAN_REAL,
    C_COMPLEX,
    FORTRAN_COMPLEX,
    INTEGER_PAIR,
    REAL_PAIR,
    FIXED
};

struct listed_type {
    MPI_Datatype type;
    enum family family;
    enum element fixed;
};

static enum element element_of(struct listed_type listed, int64_t size) {
    static const enum element by_size[FIXED][6] = {
        /* 1, 2, 4, 8, 16 and 32 bytes */
        [SIGNED] = {ELEMENT_I8, ELEMENT_I16, ELEMENT_I32, ELEMENT_I64, ELEMENT_I128},
        [UNSIGNED] = {ELEMENT_U8, ELEMENT_U16, ELEMENT_U32, ELEMENT_U64},
        [C_REAL] = {[2] = ELEMENT_FLOAT, ELEMENT_DOUBLE, ELEMENT_LONG_DOUBLE},
        [FORTRAN_REAL] = {[2] = ELEMENT_FLOAT, ELEMENT_DOUBLE, ELEMENT_QUAD},
        [C_COMPLEX] = {[3] = ELEMENT_FLOAT_COMPLEX,
                       ELEMENT_DOUBLE_COMPLEX,
                       ELEMENT_LONG_DOUBLE_COMPLEX},
        [FORTRAN_COMPLEX] = {[3] = ELEMENT_FLOAT_COMPLEX,
                             ELEMENT_DOUBLE_COMPLEX,
                             ELEMENT_QUAD_COMPLEX},
        [INTEGER_PAIR] = {[3] = ELEMENT_INT_INT, ELEMENT_LONG_LONG},
        [REAL_PAIR] = {[3] = ELEMENT_FLOAT_FLOAT, ELEMENT_DOUBLE_DOUBLE},
    };
    for (size_t i = 0; listed.family != FIXED && i < COUNT_OF(by_size[0]); i++)
        if (size == INT64_C(1) << i)
            return by_size[listed.family][i];
    return listed.fixed;
}

int shape_of(MPI_Datatype type, struct shape *shape) {
    MPI_Count size = 0;
    MPI_Count lb = 0;
    MPI_Count extent = 0;
    MPI_Count true_lb = 0;
    MPI_Count true_extent = 0;
    if (type == MPI_DATATYPE_NULL || !type || library.Type_size_x(type, &size) != MPI_SUCCESS)
        return MPI_ERR_TYPE;
    library.Type_get_extent_x(type, &lb, &extent);
    library.Type_get_true_extent_x(type, &true_lb, &true_extent);
    *shape = (struct shape){size, extent, true_lb, true_extent};
    return MPI_SUCCESS;
}

static struct predefined describe(struct listed_type listed) {
    struct predefined described = {.type = listed.type};
    if (shape_of(listed.type, &described.shape) != MPI_SUCCESS)
        return described;
    if (described.shape.size == described.shape.extent)
        described.flat_size = (size_t)described.shape.size;
    described.element = element_of(listed, described.shape.size);
    return described;
}

/* x86's extended precision is Fortran's kind for up to 18 digits. */
static bool is_extended_precision(MPI_Datatype type) {
    enum { EXTENDED_DIGITS = 18 };
    int digits_and_range[2] = {0};
    library.Type_get_contents(type, 2, 0, 0, digits_and_range, &(MPI_Aint){0}, &(MPI_Datatype){0});
    return digits_and_range[0] <= EXTENDED_DIGITS;
}

struct predefined predefined_describe(MPI_Datatype type, int combiner) {
    struct listed_type listed = {type, FIXED, ELEMENT_OPAQUE};
    if (combiner == MPI_COMBINER_F90_INTEGER)
        listed.family = SIGNED;
    if (combiner == MPI_COMBINER_F90_REAL)
        listed.family = is_extended_precision(type) ? C_REAL : FORTRAN_REAL;
    if (combiner == MPI_COMBINER_F90_COMPLEX)
        listed.family = is_extended_precision(type) ? C_COMPLEX : FORTRAN_COMPLEX;
    return describe(listed);
}

enum { MOST_TYPES = 96 };

static void learn(enum family family, enum element fixed, const MPI_Datatype *types, size_t count) {
    static struct predefined table[MOST_TYPES];
    static size_t used;
    for (size_t i = 0; i < count && used < MOST_TYPES; i++) {
        table[used] = describe((struct listed_type){types[i], family, fixed});
        if (table[used].shape.size > 0 && !predefined_find(types[i]))
            used += handle_map_insert(&predefined_types, (uintptr_t)types[i], &table[used]);
    }
}

#define TYPES(...) (MPI_Datatype[]){__VA_ARGS__}, COUNT_OF(((MPI_Datatype[]){__VA_ARGS__}))
#define LEARN(family, ...) learn(family, ELEMENT_OPAQUE, TYPES(__VA_ARGS__))
#define LEARN_PAIR(name) learn(FIXED, ELEMENT_##name, TYPES(MPI_##name))

/* A library defines these only if its Fortran compiler has them. */
static void learn_optional_types(void) {
#ifdef MPI_INTEGER8
    LEARN(SIGNED, MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8);
#endif
#ifdef MPI_INTEGER16
    LEARN(SIGNED, MPI_INTEGER16);
#endif
#ifdef MPI_LOGICAL8
    LEARN(SIGNED, MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8);
#endif
#ifdef MPI_COMPLEX16
    LEARN(FORTRAN_REAL, MPI_REAL4, MPI_REAL8);
    LEARN(FORTRAN_COMPLEX, MPI_COMPLEX8, MPI_COMPLEX16);
#endif
#ifdef MPI_COMPLEX32
    LEARN(FORTRAN_REAL, MPI_REAL16);
    LEARN(FORTRAN_COMPLEX, MPI_COMPLEX32);
#endif
}

/* The commonest first, so that they get the first slots. Characters, bytes and logicals count as
 * integers: libraries allow more on them than the standard does, and programs use that. */
static void learn_all(void) {
    LEARN(C_REAL, MPI_DOUBLE, MPI_FLOAT, MPI_LONG_DOUBLE);
    LEARN(SIGNED, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_INT32_T, MPI_INT16_T,
          MPI_INT8_T, MPI_SHORT, MPI_SIGNED_CHAR, MPI_WCHAR, MPI_AINT, MPI_OFFSET, MPI_COUNT,
          MPI_INTEGER, MPI_LOGICAL);
    LEARN(UNSIGNED, MPI_BYTE, MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T,
          MPI_UINT32_T, MPI_UINT16_T, MPI_UINT8_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR,
          MPI_C_BOOL, MPI_CXX_BOOL, MPI_CHARACTER, MPI_PACKED);
    LEARN(CHAR_MIN < 0 ? SIGNED : UNSIGNED, MPI_CHAR);
    LEARN(FORTRAN_REAL, MPI_DOUBLE_PRECISION, MPI_REAL);
    LEARN(C_COMPLEX, MPI_C_COMPLEX, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX,
          MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX,
          MPI_CXX_LONG_DOUBLE_COMPLEX);
    LEARN(FORTRAN_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX);
    LEARN(INTEGER_PAIR, MPI_2INT, MPI_2INTEGER);
    LEARN(REAL_PAIR, MPI_2REAL, MPI_2DOUBLE_PRECISION);
    LEARN_PAIR(SHORT_INT);
    LEARN_PAIR(LONG_INT);
    LEARN_PAIR(FLOAT_INT);
    LEARN_PAIR(DOUBLE_INT);
    LEARN_PAIR(LONG_DOUBLE_INT);
    learn_optional_types();
}

/* The library may lack a type that the header we were built with has, which must not be fatal. Such
 * errors go to one of these two communicators, depending on the version. */
void predefined_learn(void) {
    const MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    MPI_Errhandler handlers[COUNT_OF(comms)];
    for (size_t i = 0; i < COUNT_OF(comms); i++) {
        library.Comm_get_errhandler(comms[i], &handlers[i]);
        library.Comm_set_errhandler(comms[i], MPI_ERRORS_RETURN);
    }
    learn_all();
    for (size_t i = 0; i < COUNT_OF(comms); i++) {
        library.Comm_set_errhandler(comms[i], handlers[i]);
        library.Errhandler_free(&handlers[i]);
    }
}

enum reduction rarer_reduction_of(MPI_Op op) {
    static const MPI_Op ops[REDUCTIONS] = {
        [REDUCE_PROD] = MPI_PROD,     [REDUCE_MAX] = MPI_MAX,      [REDUCE_MIN] = MPI_MIN,
        [REDUCE_BAND] = MPI_BAND,     [REDUCE_BOR] = MPI_BOR,      [REDUCE_BXOR] = MPI_BXOR,
        [REDUCE_LAND] = MPI_LAND,     [REDUCE_LOR] = MPI_LOR,      [REDUCE_LXOR] = MPI_LXOR,
        [REDUCE_MAXLOC] = MPI_MAXLOC, [REDUCE_MINLOC] = MPI_MINLOC};
    enum reduction reduction = REDUCE_PROD;
    while (reduction < REDUCTIONS && ops[reduction] != op)
        reduction++;
    return reduction;
}
