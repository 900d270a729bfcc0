/* The command's own environment, which is what it hands to the job. */
#pragma once

#include "common/options.h"

/* NULL if it is unset or empty. */
const char *variable(const char *name);

void set_variable(const char *name, const char *value);

/* The variables that carry a run's settings to its ranks: one for each option, and the run's id and
 * folder. */
enum { SETTING_COUNT = OPTION_COUNT + 2 };
const char *setting_name(int index);
