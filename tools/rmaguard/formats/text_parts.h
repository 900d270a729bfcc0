/* Parts of the text report as strings, for the formats that quote it. The caller frees them. */
#pragma once

#include "journal/results.h"

/* One line, without the command's name or a line end. */
char *summary_text(const struct results *results);

/* Several lines. */
char *entry_text(const struct entry *entry);

/* "MPI_Put on rank 0" */
char *site_text(const struct site *site);

/* NULL for a rule that only a newer rmaguard knows. Not to be freed. */
const struct rule_spec *rule_named(const char *id);
