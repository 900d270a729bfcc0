/* Escaping for XML and HTML. */
#pragma once

#include <stdio.h>

/* Prints any bytes as text, for an element or a quoted attribute of XML or HTML. */
void markup_print(FILE *out, const char *text);

/* As markup_print, but keeps the line ends. */
void markup_print_lines(FILE *out, const char *text);
