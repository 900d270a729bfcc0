/* Passes MPI calls on without knowing their types.
 *
 * Every argument of an intercepted call is an integer or a pointer, and on 64-bit Linux each takes
 * one register or one 8-byte stack slot. Handing on whole words is therefore right for any MPI. */
#pragma once

#include "util/compiler.h"

#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "on a 32-bit system a large count would take two words");

/* REPEAT_n(F) is F(1), ..., F(n); REPEAT_0(F) is F##_NONE. */
#define REPEAT_0(F) F##_NONE
#define REPEAT_1(F) F(1)
#define REPEAT_2(F) REPEAT_1(F), F(2)
#define REPEAT_3(F) REPEAT_2(F), F(3)
#define REPEAT_4(F) REPEAT_3(F), F(4)
#define REPEAT_5(F) REPEAT_4(F), F(5)
#define REPEAT_6(F) REPEAT_5(F), F(6)
#define REPEAT_7(F) REPEAT_6(F), F(7)
#define REPEAT_8(F) REPEAT_7(F), F(8)
#define REPEAT_9(F) REPEAT_8(F), F(9)
#define REPEAT_10(F) REPEAT_9(F), F(10)
#define REPEAT_11(F) REPEAT_10(F), F(11)
#define REPEAT_12(F) REPEAT_11(F), F(12)
#define REPEAT_13(F) REPEAT_12(F), F(13)

/* NUMBERS_n(X) is X(000) X(001) and so on, n times: octal numbers, which can also end a name. */
#define EIGHT(X, high)                                                                             \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define NUMBERS_32(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)
#define NUMBERS_64(X) NUMBERS_32(X) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)

#define PARAMETER(n) word argument##n
#define PARAMETER_NONE void
#define ARGUMENT(n) argument##n
#define ARGUMENT_NONE

#define PARAMETERS(arity) REPEAT_##arity(PARAMETER)
#define PASS_TO(function, arity) ((word(*)(PARAMETERS(arity)))(function))(REPEAT_##arity(ARGUMENT))

/* Casts each argument to a word, and fills up to 13 with zeros. */
#define AS_WORDS(...) FIRST_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define FIRST_WORDS(a, b, c, d, e, f, g, h, i, j, k, l, m, ...)                                    \
    (word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), (word)(g), (word)(h),        \
        (word)(i), (word)(j), (word)(k), (word)(l), (word)(m)
/* The arguments of a function that has PARAMETERS(arity). */
#define ARGUMENTS(arity) REPEAT_##arity(ARGUMENT)
