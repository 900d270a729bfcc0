/* What a window that is served on one host shows the program, where that differs between libraries
 * or from the handle's own answer. These are members of struct window_implementation. */
#pragma once

#include "fixups/window/window.h"

int likeness_error_class(const struct window *window, enum misuse misuse);
int likeness_attach(struct call_context *call);
int likeness_query(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                   MPI_Aint *unit, void *base);
bool likeness_attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran);
int likeness_amend_info(struct window *window, MPI_Info info);
