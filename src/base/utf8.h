#pragma once

#include <stddef.h>

/* The length of the well-formed UTF-8 character at `text`, or 0 if there is none. */
size_t utf8_length(const char *text);
