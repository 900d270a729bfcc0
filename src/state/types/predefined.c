#include "state/types/predefined.h"

#include "mpi/job.h"
#include "util/arithmetic.h"

#include <limits.h>
#include <stdlib.h>

struct handle_map known_types;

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
    const char *name;
    enum type_group group;
    enum family family;
    enum element fixed;
    MPI_Datatype members[2]; /* of a pair */
    uint64_t identity;       /* where the name does not give it */
};

struct predefined {
    struct datatype type;
    struct typemap leaf;
};

static enum element element_of(const struct listed_type *listed, int64_t size) {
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
    for (size_t i = 0; listed->family != FIXED && i < COUNT_OF(by_size[0]); i++)
        if (size == INT64_C(1) << i)
            return by_size[listed->family][i];
    return listed->fixed;
}

/* Fortran's compiler decides what is true, and whether a real of 16 bytes has extended or quadruple
 * precision. */
static bool is_guessed(const struct listed_type *listed, enum element element) {
    bool is_long = element == ELEMENT_LONG_DOUBLE || element == ELEMENT_LONG_DOUBLE_COMPLEX;
    return element == ELEMENT_QUAD || element == ELEMENT_QUAD_COMPLEX ||
           (is_long && listed->identity) ||
           (listed->group == GROUP_LOGICAL && listed->family == SIGNED);
}

/* Packing nothing is the one way to ask the library. Its error goes to a communicator of ours. */
bool type_is_committed(MPI_Datatype type) {
    char none[1];
    int position = 0;
    return library.Pack(none + 1, 0, type, none, 0, &position, job.self) == MPI_SUCCESS;
}

bool shape_of(MPI_Datatype type, struct shape *shape) {
    MPI_Count size = 0;
    MPI_Count lb = 0;
    MPI_Count extent = 0;
    MPI_Count true_lb = 0;
    MPI_Count true_extent = 0;
    if (type == MPI_DATATYPE_NULL || !type || library.Type_size_x(type, &size) != MPI_SUCCESS)
        return false;
    library.Type_get_extent_x(type, &lb, &extent);
    library.Type_get_true_extent_x(type, &true_lb, &true_extent);
    *shape = (struct shape){size, extent, true_lb, true_extent};
    return true;
}

static const struct datatype *find_known(MPI_Datatype type) {
    const struct datatype *known = handle_map_find(&known_types, (uintptr_t)type);
    return known && datatype_is_predefined(known) ? known : NULL;
}

static void map_as_leaf(struct predefined *made, const struct listed_type *listed) {
    struct datatype *type = &made->type;
    uint64_t identity = hash_text(listed->identity, listed->name);
    bool is_integer = type->group == GROUP_FORTRAN_INTEGER || type->group == GROUP_ADDRESS ||
                      type->group == GROUP_CHAR;
    uint64_t representation = hash_mix(is_integer ? GROUP_C_INTEGER : type->group, type->element);
    if (type->group == GROUP_CHAR || (type->group == GROUP_TEXT && type->shape.size == 1))
        representation = hash_mix(GROUP_C_INTEGER, ELEMENT_I8);
    made->leaf = empty_typemap;
    made->leaf.size = made->leaf.end = type->shape.size;
    made->leaf.leaf = made->leaf.basic = type;
    made->leaf.signature = signature_of_basic(identity, type->element ? representation : identity);
    type->map = &made->leaf;
    uint64_t part = (uint64_t)type->shape.size / (type->group == GROUP_COMPLEX ? 2 : 1);
    type->misalignment = type->element ? (uint32_t)smaller(part, sizeof(double)) - 1 : 0;
}

static void map_as_pair(struct datatype *type, const struct datatype *value,
                        const struct datatype *index) {
    struct typemap_builder builder = {0};
    struct typemap *map = typemap_begin(&builder);
    int64_t index_at = (int64_t)round_up((size_t)value->shape.size, (size_t)index->shape.size);
    typemap_add(&builder, map, datatype_row(value, 0, 1));
    typemap_add(&builder, map, datatype_row(index, index_at, 1));
    if (typemap_finish(&builder, map) != map)
        return;
    map->basic = type;
    map->step_bits = 0;
    type->map = map;
    type->misalignment = value->misalignment | index->misalignment;
}

/* A type that has two names keeps the first. */
static const struct datatype *register_type(const struct listed_type *listed) {
    struct shape shape;
    const struct datatype *known = find_known(listed->type);
    /* The library may lack a type that the header we were built with has. Setting a handler on the
     * program's communicators to ask would change how MPICH treats the program's later errors. */
    if (known || !type_is_committed(listed->type) || !shape_of(listed->type, &shape))
        return known;
    struct predefined *made = calloc(1, sizeof *made);
    if (!made)
        job_out_of_memory();
    made->type = (struct datatype){.shape = shape,
                                   .element = element_of(listed, shape.size),
                                   .group = listed->group,
                                   .name = listed->name,
                                   .handle = (uintptr_t)listed->type};
    made->type.sure_element =
        is_guessed(listed, made->type.element) ? ELEMENT_OPAQUE : made->type.element;
    map_as_leaf(made, listed);
    if (listed->group == GROUP_PAIR && find_known(listed->members[0]) &&
        find_known(listed->members[1]))
        map_as_pair(&made->type, find_known(listed->members[0]), find_known(listed->members[1]));
    datatype_complete(&made->type);
    if (!handle_map_insert(&known_types, (uintptr_t)listed->type, &made->type))
        job_out_of_memory();
    return &made->type;
}

static struct listed_type list_f90_type(MPI_Datatype type, int combiner) {
    enum { EXTENDED_DIGITS = 18 }; /* x86's extended precision is Fortran's kind up to here. */
    int kind[2] = {0};
    library.Type_get_contents(type, combiner == MPI_COMBINER_F90_INTEGER ? 1 : 2, 0, 0, kind,
                              &(MPI_Aint){0}, &(MPI_Datatype){0});
    bool is_in_c = kind[0] <= EXTENDED_DIGITS;
    struct listed_type listed = {type, "an integer from MPI_Type_create_f90_integer",
                                 GROUP_FORTRAN_INTEGER, .family = SIGNED};
    if (combiner == MPI_COMBINER_F90_REAL)
        listed = (struct listed_type){type, "a real from MPI_Type_create_f90_real", GROUP_FLOATING,
                                      .family = is_in_c ? C_REAL : FORTRAN_REAL};
    if (combiner == MPI_COMBINER_F90_COMPLEX)
        listed =
            (struct listed_type){type, "a complex from MPI_Type_create_f90_complex", GROUP_COMPLEX,
                                 .family = is_in_c ? C_COMPLEX : FORTRAN_COMPLEX};
    listed.identity = hash_mix((uint64_t)kind[0], (uint64_t)kind[1]);
    return listed;
}

const struct datatype *predefined_find(MPI_Datatype type, struct contents *envelope) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct datatype *known = handle_map_peek(&known_types, (uintptr_t)type);
    if (known && datatype_is_predefined(known))
        return known;
    if (!contents_read_envelope(type, envelope)) {
        envelope->combiner = MPI_COMBINER_NAMED;
        return NULL;
    }
    if (!combiner_is_basic(envelope->combiner))
        return NULL;
    struct listed_type listed = {type, "a type of the library's own", GROUP_FOREIGN, FIXED,
                                 .identity = (uintptr_t)type};
    if (envelope->combiner != MPI_COMBINER_NAMED)
        listed = list_f90_type(type, envelope->combiner);
    pthread_mutex_lock(&mutex);
    known = register_type(&listed);
    pthread_mutex_unlock(&mutex);
    return known;
}

/* Smaller than a listed_type, since the lists stand on the stack. */
struct named_type {
    MPI_Datatype type;
    const char *name;
};

static void register_each(enum type_group group, enum family family,
                          const struct named_type *types) {
    for (; types->name; types++)
        register_type(&(struct listed_type){types->type, types->name, group, .family = family});
}

#define N(type)                                                                                    \
    { MPI_##type, "MPI_" #type }
#define REGISTER(group, family, ...)                                                               \
    register_each(GROUP_##group, family, (struct named_type[]){__VA_ARGS__, {0}})
#define REGISTER_PAIR(name, family, element, value, index)                                         \
    register_type(&(struct listed_type){MPI_##name, "MPI_" #name, GROUP_PAIR, family,              \
                                        ELEMENT_##element, .members = {MPI_##value, MPI_##index}})

/* A library defines these only if its Fortran compiler has them. */
static void register_optional_types(void) {
#ifdef MPI_INTEGER8
    REGISTER(FORTRAN_INTEGER, SIGNED, N(INTEGER1), N(INTEGER2), N(INTEGER4), N(INTEGER8));
#endif
#ifdef MPI_INTEGER16
    REGISTER(FORTRAN_INTEGER, SIGNED, N(INTEGER16));
#endif
#ifdef MPI_LOGICAL8
    REGISTER(LOGICAL, SIGNED, N(LOGICAL1), N(LOGICAL2), N(LOGICAL4), N(LOGICAL8));
#endif
#ifdef MPI_COMPLEX16
    REGISTER(FLOATING, FORTRAN_REAL, N(REAL4), N(REAL8));
    REGISTER(COMPLEX, FORTRAN_COMPLEX, N(COMPLEX8), N(COMPLEX16));
#endif
#ifdef MPI_COMPLEX32
    REGISTER(FLOATING, FORTRAN_REAL, N(REAL16));
    REGISTER(COMPLEX, FORTRAN_COMPLEX, N(COMPLEX32));
#endif
}

/* The commonest first, so that they get the first slots. Characters, bytes and logicals compute as
 * integers: libraries allow more on them than the standard does, and programs use that. */
void predefined_learn(void) {
    REGISTER(FLOATING, C_REAL, N(DOUBLE), N(FLOAT), N(LONG_DOUBLE));
    REGISTER(BYTE, UNSIGNED, N(BYTE));
    REGISTER(C_INTEGER, SIGNED, N(INT), N(LONG), N(LONG_LONG), N(INT64_T), N(INT32_T), N(INT16_T),
             N(INT8_T), N(SHORT), N(SIGNED_CHAR));
    REGISTER(C_INTEGER, UNSIGNED, N(UNSIGNED), N(UNSIGNED_LONG), N(UNSIGNED_LONG_LONG), N(UINT64_T),
             N(UINT32_T), N(UINT16_T), N(UINT8_T), N(UNSIGNED_SHORT), N(UNSIGNED_CHAR));
    REGISTER(CHAR, CHAR_MIN < 0 ? SIGNED : UNSIGNED, N(CHAR));
    REGISTER(FLOATING, FORTRAN_REAL, N(DOUBLE_PRECISION), N(REAL));
    REGISTER(FORTRAN_INTEGER, SIGNED, N(INTEGER));
    REGISTER(ADDRESS, SIGNED, N(AINT), N(OFFSET), N(COUNT));
    REGISTER(COMPLEX, C_COMPLEX, N(C_FLOAT_COMPLEX), N(C_COMPLEX), N(C_DOUBLE_COMPLEX),
             N(C_LONG_DOUBLE_COMPLEX), N(CXX_FLOAT_COMPLEX), N(CXX_DOUBLE_COMPLEX),
             N(CXX_LONG_DOUBLE_COMPLEX));
    REGISTER(COMPLEX, FORTRAN_COMPLEX, N(COMPLEX), N(DOUBLE_COMPLEX));
    REGISTER(LOGICAL, SIGNED, N(LOGICAL));
    REGISTER(LOGICAL, UNSIGNED, N(C_BOOL), N(CXX_BOOL));
    REGISTER(TEXT, SIGNED, N(WCHAR));
    REGISTER(TEXT, UNSIGNED, N(CHARACTER));
    REGISTER(PACKED, UNSIGNED, N(PACKED));
    REGISTER_PAIR(2INT, INTEGER_PAIR, OPAQUE, INT, INT);
    REGISTER_PAIR(2INTEGER, INTEGER_PAIR, OPAQUE, INTEGER, INTEGER);
    REGISTER_PAIR(2REAL, REAL_PAIR, OPAQUE, REAL, REAL);
    REGISTER_PAIR(2DOUBLE_PRECISION, REAL_PAIR, OPAQUE, DOUBLE_PRECISION, DOUBLE_PRECISION);
    REGISTER_PAIR(SHORT_INT, FIXED, SHORT_INT, SHORT, INT);
    REGISTER_PAIR(LONG_INT, FIXED, LONG_INT, LONG, INT);
    REGISTER_PAIR(FLOAT_INT, FIXED, FLOAT_INT, FLOAT, INT);
    REGISTER_PAIR(DOUBLE_INT, FIXED, DOUBLE_INT, DOUBLE, INT);
    REGISTER_PAIR(LONG_DOUBLE_INT, FIXED, LONG_DOUBLE_INT, LONG_DOUBLE, INT);
    register_optional_types();
}

#define HANDLE_OF_OP(name) MPI_##name,
enum reduction rarer_reduction_of(MPI_Op op) {
    static const MPI_Op ops[] = {EACH_REDUCTION(HANDLE_OF_OP)};
    enum reduction reduction = REDUCE_PROD;
    while (reduction < REDUCTIONS && ops[reduction] != op)
        reduction++;
    return reduction;
}
