/* Fortran's MPI_Win_get_attr reaches no C wrapper, so the preloaded library calls this after it. */
#pragma once

void correct_fortran_attribute(const void *win, const void *key, void *value);
