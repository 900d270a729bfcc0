/* A command's flags and variables, read as option_specs describes them. */
#pragma once

#include "common/options.h"

#include <stdio.h>

enum command_kind {
    LAUNCHES, /* takes every option; its flags end where the job's command begins */
    REPORTS,  /* takes its own flags and the options that bear on a report, in any order */
    EXAMINES, /* takes only its own flags, which end where the launcher begins */
};

struct arguments {
    struct options options;
    char *typed[OPTION_COUNT]; /* each flag's value; NULL where the flag is absent */
    const char *format;        /* NULL without its flag, as are the next four */
    const char *source_root;
    const char *mpi, *probes, *time_limit;
    const char **debug_paths; /* ends with NULL */
    bool all_runs;
    bool help;
    char **operands; /* ends with NULL */
};

/* `argv[0]` is the command's name. On wrong use says why and returns false. */
bool arguments_parse(struct arguments *arguments, enum command_kind kind, int argc, char **argv);

/* Puts each flag into its variable, where the library reads it. */
void arguments_export(const struct arguments *arguments);

void arguments_free(struct arguments *arguments);

void arguments_print_help(FILE *out, enum command_kind kind);
