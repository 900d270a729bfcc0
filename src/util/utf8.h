/* Validating UTF-8, and printing what is not valid. */
#pragma once

#include <stddef.h>

/* The length of the well-formed UTF-8 character at `text`, or 0 if there is none. */
size_t utf8_length(const char *text);

enum { UTF8_SPELLING = sizeof "\\uffff" };

/* The character or bad byte at `text`, in a form that steers no terminal. Returns its length. */
size_t utf8_spell(const char *text, char spelled[UTF8_SPELLING]);
