/* The JSON report (docs/reports.md). */
#pragma once

#include "journal/results.h"

/* A failed write shows in ferror(out). */
void print_json(FILE *out, const struct results *results);
