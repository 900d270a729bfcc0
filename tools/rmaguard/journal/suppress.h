/* Applies a suppression file to a run's findings, and writes one that accepts them all. */
#pragma once

#include "journal/results.h"
#include "report/suppressions.h"

#include <stdio.h>

/* On failure says why. */
bool suppressions_load(struct suppressions *suppressions, const char *path);

/* As suppressions_load, for a file that the ranks will read again. */
bool suppressions_load_for_job(struct suppressions *suppressions, const char *path);

/* The file decides alone, whatever the ranks had. Without one, their verdicts stand. */
void results_suppress(struct results *results, struct suppressions *suppressions);

void print_suppressions(FILE *out, const struct results *results, const char *source_root);
