#include "shared/model/elements.h"

#include "shared/model/random.h"

#include <float.h>
#include <string.h>

/* Holds every number exactly, and a sum in it rounds to the double that a sum of doubles gives. */
#ifdef __SIZEOF_FLOAT128__
typedef __float128 wide;
#else
typedef long double wide;
#endif

union storage {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    wide f128;
    long double extended;
};

MPI_Op mpi_op(enum op op) {
    const MPI_Op ops[OPS] = {MPI_MAX,    MPI_MIN,    MPI_SUM,     MPI_PROD, MPI_LAND,
                             MPI_LOR,    MPI_LXOR,   MPI_BAND,    MPI_BOR,  MPI_BXOR,
                             MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP};
    return ops[op];
}

const char *op_name(enum op op) {
    static const char *const names[OPS] = {"MAX",    "MIN",    "SUM",     "PROD", "LAND",
                                           "LOR",    "LXOR",   "BAND",    "BOR",  "BXOR",
                                           "MAXLOC", "MINLOC", "REPLACE", "NO_OP"};
    return names[op];
}

int size_of(const struct element *element) {
    return element->first.size + element->second.size;
}

bool takes_op(const struct element *element, enum op op) {
    const enum group group = element->group;
    const bool integer = group == C_INTEGER || group == FORTRAN_INTEGER;
    if (op <= MIN)
        return integer || group == FLOATING;
    if (op <= PROD)
        return integer || group == FLOATING || group == COMPLEX;
    if (op <= LXOR)
        return group == C_INTEGER || group == LOGICAL;
    if (op <= BXOR)
        return integer || group == BYTE;
    return op >= REPLACE || group == PAIR;
}

bool takes_swap(const struct element *element) {
    return takes_op(element, BAND) || element->group == LOGICAL;
}

static bool is_integer(struct number number) {
    return number.format == SIGNED || number.format == UNSIGNED;
}

static int64_t load_integer(struct number number, const unsigned char *bytes) {
    union storage in = {0};
    memcpy(&in, bytes, (size_t)number.size);
    return number.size == 1   ? in.i8
           : number.size == 2 ? in.i16
           : number.size == 4 ? in.i32
                              : in.i64;
}

static void store_integer(struct number number, unsigned char *bytes, uint64_t value) {
    const union storage out = number.size == 1   ? (union storage){.i8 = (int8_t)value}
                              : number.size == 2 ? (union storage){.i16 = (int16_t)value}
                              : number.size == 4 ? (union storage){.i32 = (int32_t)value}
                                                 : (union storage){.i64 = (int64_t)value};
    memcpy(bytes, &out, (size_t)number.size);
}

static wide load(struct number number, const unsigned char *bytes) {
    if (number.format == SIGNED)
        return (wide)load_integer(number, bytes);
    if (number.format == UNSIGNED)
        return (wide)((uint64_t)load_integer(number, bytes) & UINT64_MAX >> (64 - 8 * number.size));
    union storage in = {0};
    memcpy(&in, bytes, (size_t)number.size);
    if (number.format == LONG_DOUBLE)
        return in.extended;
    return number.size == 4 ? in.f32 : number.size == 8 ? in.f64 : in.f128;
}

static void store(struct number number, unsigned char *bytes, wide value) {
    union storage out = {.f128 = value};
    if (is_integer(number)) {
        store_integer(number, bytes, (uint64_t)(int64_t)value);
        return;
    }
    if (number.format == LONG_DOUBLE)
        out.extended = (long double)value;
    else if (number.size == 4)
        out.f32 = (float)value;
    else if (number.size == 8)
        out.f64 = (double)value;
    memcpy(bytes, &out, (size_t)number.size);
}

/* Never zero, whose two signs MAX and MIN may choose between. Few, so that pairs tie. */
static void draw_small(struct number number, unsigned char *bytes) {
    const int size = between(1, 4);
    store(number, bytes, one_in(2) ? size : -size);
}

void draw_value(const struct element *element, unsigned char *value) {
    if (element->group == LOGICAL) {
        store(element->first, value, between(0, 1));
    } else if (element->second.size > 0) {
        draw_small(element->first, value);
        draw_small(element->second, value + element->first.size);
    } else if (element->group == FLOATING) {
        draw_small(element->first, value);
    } else if (one_in(4)) {
        store(element->first, value, 0);
    } else {
        fill_randomly(value, (size_t)element->first.size);
    }
}

static bool is_number(struct number number, const unsigned char *bytes) {
    return number.size == 0 || load(number, bytes) <= 0 || load(number, bytes) > 0;
}

bool is_proper(const struct element *element, const unsigned char *value) {
    if (element->group == LOGICAL)
        return load(element->first, value) <= 1;
    return is_number(element->first, value) &&
           is_number(element->second, value + element->first.size);
}

bool is_unused_byte(const struct element *element, int byte) {
    const bool in_first = byte < element->first.size;
    const struct number number = in_first ? element->first : element->second;
    return number.format == LONG_DOUBLE && LDBL_MANT_DIG == 64 && byte % number.size >= 10;
}

static uint64_t combine_integers(enum op op, uint64_t a, uint64_t b) {
    const uint64_t results[OPS] = {
        [SUM] = a + b,     [PROD] = a * b, [LAND] = a && b, [LOR] = a || b,
        [LXOR] = !a != !b, [BAND] = a & b, [BOR] = a | b,   [BXOR] = a ^ b};
    return results[op];
}

static bool origin_wins(const struct element *element, enum op op, const unsigned char *target,
                        const unsigned char *origin) {
    const wide held = load(element->first, target), offered = load(element->first, origin);
    const int index = element->first.size;
    if (element->group == PAIR && held == offered)
        return load(element->second, origin + index) < load(element->second, target + index);
    return op == MAX || op == MAXLOC ? offered > held : offered < held;
}

static void combine_complex(struct number part, enum op op, unsigned char *target,
                            const unsigned char *origin) {
    const wide a = load(part, target), b = load(part, target + part.size);
    const wide c = load(part, origin), d = load(part, origin + part.size);
    store(part, target, op == SUM ? a + c : a * c - b * d);
    store(part, target + part.size, op == SUM ? b + d : a * d + b * c);
}

void combine(const struct element *element, enum op op, unsigned char *target,
             const unsigned char *origin) {
    const struct number number = element->first;
    if (op == NO_OP)
        return;
    if (op <= MIN || op >= MAXLOC) {
        if (op == REPLACE || origin_wins(element, op, target, origin))
            memcpy(target, origin, (size_t)size_of(element));
    } else if (element->group == COMPLEX) {
        combine_complex(number, op, target, origin);
    } else if (is_integer(number)) {
        store_integer(number, target,
                      combine_integers(op, (uint64_t)load_integer(number, target),
                                       (uint64_t)load_integer(number, origin)));
    } else {
        const wide held = load(number, target), offered = load(number, origin);
        store(number, target, op == SUM ? held + offered : held * offered);
    }
}
