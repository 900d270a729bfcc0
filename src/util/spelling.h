/* For answering a mistyped name with the nearest one. */
#pragma once

#include <stddef.h>

enum { LONGEST_NAME = 63 };

/* Letter case does not count, nor what `known` has past LONGEST_NAME. */
size_t edit_distance(const char *typed, const char *known);
