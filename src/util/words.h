/* Passes MPI calls on without knowing their types.
 *
 * Every argument of an intercepted call is an integer or a pointer, and on 64-bit Linux each takes
 * one register or one 8-byte stack slot. Handing on whole words is therefore right for any MPI. */
#pragma once

#include "util/arity.h"
#include "util/compiler.h"

#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "on a 32-bit system a large count would take two words");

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
