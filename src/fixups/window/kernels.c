#include "fixups/window/kernels.h"

#include "util/compiler.h"

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && !defined(__clang__)
/* A loop that is unrolled in full is no longer vectorised. */
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define INDEPENDENT
#endif
#define SCALAR

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and attributes */

/* A line at a time, from the end. Going forwards is slower if the target lies a little further into
 * its page than the origin, as in Open MPI's windows: loads then wait for stores to like addresses.
 */
#define KERNEL(name, type, attribute, statement)                                                   \
    static attribute void name(void *into, const void *from, size_t count) {                       \
        typedef type __attribute__((aligned(1))) unaligned;                                        \
        enum { STEP = KERNEL_LINE / sizeof(type) };                                                \
        for (; count >= STEP; count -= STEP) {                                                     \
            unaligned *a = (unaligned *)into + count - STEP;                                       \
            const unaligned *b = (const unaligned *)from + count - STEP;                           \
            INDEPENDENT for (size_t i = 0; i < STEP; i++) {                                        \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        unaligned *a = into;                                                                       \
        const unaligned *b = from;                                                                 \
        INDEPENDENT for (size_t i = 0; i < count; i++) {                                           \
            statement;                                                                             \
        }                                                                                          \
    }

#define FORMULA(name, type, attribute, value)                                                      \
    KERNEL(name, type, attribute, a[i] = (unaligned)(value))

#define ORDERED(name, type, attribute)                                                             \
    FORMULA(max_##name, type, attribute, a[i] > b[i] ? a[i] : b[i])                                \
    FORMULA(min_##name, type, attribute, a[i] < b[i] ? a[i] : b[i])

/* Unsigned, where overflow is defined and gives the signed type's bits too. */
#define INTEGER(bits, signed_type, type, attribute)                                                \
    ORDERED(i##bits, signed_type, attribute)                                                       \
    FORMULA(sum_##bits, type, attribute, a[i] + b[i])                                              \
    FORMULA(prod_##bits, type, attribute, 1U * a[i] * b[i])                                        \
    FORMULA(band_##bits, type, attribute, a[i] & b[i])                                             \
    FORMULA(bor_##bits, type, attribute, a[i] | b[i])                                              \
    FORMULA(bxor_##bits, type, attribute, a[i] ^ b[i])                                             \
    FORMULA(land_##bits, type, SCALAR, a[i] && b[i] ? 1U : 0U)                                     \
    FORMULA(lor_##bits, type, SCALAR, a[i] || b[i] ? 1U : 0U)                                      \
    FORMULA(lxor_##bits, type, SCALAR, !a[i] != !b[i] ? 1U : 0U)

#define INTEGERS(bits)                                                                             \
    INTEGER(bits, int##bits##_t, uint##bits##_t, VECTORISED)                                       \
    ORDERED(u##bits, uint##bits##_t, VECTORISED)

#define REAL(name, type, attribute)                                                                \
    ORDERED(name, type, attribute)                                                                 \
    FORMULA(sum_##name, type, attribute, a[i] + b[i])                                              \
    FORMULA(prod_##name, type, attribute, a[i] * b[i])                                             \
    static void sum_complex_##name(void *into, const void *from, size_t count) {                   \
        sum_##name(into, from, 2 * count);                                                         \
    }                                                                                              \
    struct complex_##name {                                                                        \
        type re;                                                                                   \
        type im;                                                                                   \
    };                                                                                             \
    KERNEL(prod_complex_##name, struct complex_##name, SCALAR,                                     \
           type re = a[i].re * b[i].re - a[i].im * b[i].im;                                        \
           a[i].im = a[i].re * b[i].im + a[i].im * b[i].re; a[i].re = re)

#define LOCATION(name, pair, better)                                                               \
    KERNEL(                                                                                        \
        name, pair, SCALAR,                                                                        \
        if (b[i].value better a[i].value ||                                                        \
            (b[i].value == a[i].value && b[i].index < a[i].index)) {                               \
            a[i].value = b[i].value;                                                               \
            a[i].index = b[i].index;                                                               \
        })

#define PAIR(name, value_type, index_type)                                                         \
    struct name {                                                                                  \
        value_type value;                                                                          \
        index_type index;                                                                          \
    };                                                                                             \
    LOCATION(maxloc_##name, struct name, >)                                                        \
    LOCATION(minloc_##name, struct name, <)

/* NOLINTEND(bugprone-macro-parentheses) */

INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
INTEGER(128, __int128_t, __uint128_t, SCALAR)
REAL(float, float, VECTORISED)
REAL(double, double, VECTORISED)
REAL(long_double, long double, SCALAR)
PAIR(short_int, short, int)
PAIR(int_int, int, int)
PAIR(long_int, long, int)
PAIR(long_long, long, long)
PAIR(float_int, float, int)
PAIR(double_int, double, int)
PAIR(long_double_int, long double, int)
PAIR(float_float, float, float)
PAIR(double_double, double, double)

/* At least a line. The first and the last are copied apart, so that the others can be aligned. */
static VECTORISED void copy_backwards(char *to, const char *from, size_t bytes) {
    typedef char __attribute__((vector_size(KERNEL_LINE / 2), aligned(1), may_alias)) half_line;
    for (size_t end = bytes - (uintptr_t)(to + bytes) % KERNEL_LINE; end >= KERNEL_LINE;
         end -= KERNEL_LINE) {
        ((half_line *)(to + end))[-1] = ((const half_line *)(from + end))[-1];
        ((half_line *)(to + end))[-2] = ((const half_line *)(from + end))[-2];
    }
    memcpy(to, from, KERNEL_LINE);
    memcpy(to + bytes - KERNEL_LINE, from + bytes - KERNEL_LINE, KERNEL_LINE);
}

/* The C library's string instruction is slow between addresses that are aligned differently, on AMD
 * up to 16 times. What does not fit the cache it copies in a better way. */
void move_many_bytes(void *to, const void *from, size_t bytes) {
    enum { FITS_CACHE = 256 << 10 };
    uintptr_t distance = (uintptr_t)to - (uintptr_t)from;
    if (distance % (KERNEL_LINE / 2) && bytes <= FITS_CACHE && distance >= bytes &&
        -distance >= bytes)
        copy_backwards(to, from, bytes);
    else
        memmove(to, from, bytes);
}

#define ARITHMETIC(name) [REDUCE_SUM] = sum_##name, [REDUCE_PROD] = prod_##name
#define EXTREMES(name) [REDUCE_MAX] = max_##name, [REDUCE_MIN] = min_##name
#define LOCATIONS(name) [REDUCE_MAXLOC] = maxloc_##name, [REDUCE_MINLOC] = minloc_##name
#define INTEGRAL(sign, bits)                                                                       \
    ARITHMETIC(bits), EXTREMES(sign##bits),                                                        \
        [REDUCE_BAND] = band_##bits, [REDUCE_BOR] = bor_##bits, [REDUCE_BXOR] = bxor_##bits,       \
        [REDUCE_LAND] = land_##bits, [REDUCE_LOR] = lor_##bits, [REDUCE_LXOR] = lxor_##bits

kernel *const kernels[ELEMENTS][REDUCTIONS] = {
    [ELEMENT_I8] = {INTEGRAL(i, 8)},
    [ELEMENT_I16] = {INTEGRAL(i, 16)},
    [ELEMENT_I32] = {INTEGRAL(i, 32)},
    [ELEMENT_I64] = {INTEGRAL(i, 64)},
    [ELEMENT_I128] = {INTEGRAL(i, 128)},
    [ELEMENT_U8] = {INTEGRAL(u, 8)},
    [ELEMENT_U16] = {INTEGRAL(u, 16)},
    [ELEMENT_U32] = {INTEGRAL(u, 32)},
    [ELEMENT_U64] = {INTEGRAL(u, 64)},
    [ELEMENT_FLOAT] = {ARITHMETIC(float), EXTREMES(float)},
    [ELEMENT_DOUBLE] = {ARITHMETIC(double), EXTREMES(double)},
    [ELEMENT_LONG_DOUBLE] = {ARITHMETIC(long_double), EXTREMES(long_double)},
    [ELEMENT_FLOAT_COMPLEX] = {ARITHMETIC(complex_float)},
    [ELEMENT_DOUBLE_COMPLEX] = {ARITHMETIC(complex_double)},
    [ELEMENT_LONG_DOUBLE_COMPLEX] = {ARITHMETIC(complex_long_double)},
    [ELEMENT_SHORT_INT] = {LOCATIONS(short_int)},
    [ELEMENT_INT_INT] = {LOCATIONS(int_int)},
    [ELEMENT_LONG_INT] = {LOCATIONS(long_int)},
    [ELEMENT_LONG_LONG] = {LOCATIONS(long_long)},
    [ELEMENT_FLOAT_INT] = {LOCATIONS(float_int)},
    [ELEMENT_DOUBLE_INT] = {LOCATIONS(double_int)},
    [ELEMENT_LONG_DOUBLE_INT] = {LOCATIONS(long_double_int)},
    [ELEMENT_FLOAT_FLOAT] = {LOCATIONS(float_float)},
    [ELEMENT_DOUBLE_DOUBLE] = {LOCATIONS(double_double)},
};
