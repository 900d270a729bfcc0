/* The parts of a journal's records. None of this allocates. */
#pragma once

#include "report/finding.h"

#include <stdio.h>

/* `text` may be NULL, or hold any bytes. */
void json_print_string(FILE *out, const char *text);

/* These begin with a comma. */
void json_print_field(FILE *out, const char *name, const char *text);
void json_print_sites(FILE *out, const struct site *sites, size_t count);
