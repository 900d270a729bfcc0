/* From the linker's name of a function to the programmer's. Not thread-safe. */
#pragma once

#include <stdbool.h>

bool is_cxx_symbol(const char *symbol);

/* Whether it has the form of an external Fortran procedure's, as a C function's may too. */
bool may_be_fortran_symbol(const char *symbol);

/* Without parameters, and without the suffix of a compiler's copy, such as ".part.0". The result
 * is `symbol` or lasts as long as the process. */
const char *demangle(const char *symbol, bool is_fortran);
