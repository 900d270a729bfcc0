#pragma once

/* As in struct backend. */
void correct_fortran_attribute(const void *win, const void *key, void *value);
