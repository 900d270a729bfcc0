/* Valgrind cannot run AVX-512. A program that needs it is better not started there. */
#pragma once

/* The path of a loaded object that has such code and does not ask whether the processor has it: ""
 * for the program, NULL for none. `folder` is the preloaded library's. */
const char *object_that_needs_avx512(const char *folder);
