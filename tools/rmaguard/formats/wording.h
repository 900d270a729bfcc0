/* Parts of the text report as strings, for the formats that quote it. The caller frees them. */
#pragma once

#include "journal/results.h"

/* One line, without the command's name or a line end. */
char *word_summary(const struct results *results);

/* Several lines. */
char *word_entry(const struct entry *entry);

/* "MPI_Put on rank 0" */
char *word_site(const struct site *site);

/* NULL for a rule that only a newer rmaguard knows. Not to be freed. */
const struct rule_spec *rule_named(const char *id);
