/* The subcommands, each in a file of its name. Each returns the exit status. */
#pragma once

#include "arguments.h"

int command_run(const struct arguments *arguments);
int command_exec(const struct arguments *arguments);
int command_report(const struct arguments *arguments);
int command_doctor(const struct arguments *arguments);

/* Lists all rules if `id` is NULL. */
int command_explain(const char *id);
