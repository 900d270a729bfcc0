#include "arguments.h"

#include "allocate.h"
#include "launch/environment.h"
#include "os/stderr.h"
#include "report/severities.h"

#include <getopt.h>
#include <stdlib.h>

/* What getopt_long returns. Above every character, so that they cannot be taken for one. */
enum {
    FLAG_FORMAT = 256,
    FLAG_SOURCE_ROOT,
    FLAG_DEBUG,
    FLAG_ALL_RUNS,
    FLAG_MPI,
    FLAG_PROBES,
    FLAG_TIME_LIMIT,
    FLAG_FIRST_SPEC
};

/* The flags that belong to one command, and have no variable. */
static const struct own_flag {
    enum command_kind kind;
    int code;
    const char *flag, *argument, *help;
} own_flags[] = {
    {REPORTS, FLAG_FORMAT, "format", "FORMAT",
     "text, json, sarif, junit, html or suppressions (default: text)"},
    {REPORTS, FLAG_SOURCE_ROOT, "source-root", "DIR",
     "what paths are made relative to (default: the working directory)"},
    {REPORTS, FLAG_DEBUG, "debug", "PATH",
     "a debug file for a stripped binary, or a folder of them; may be repeated"},
    {REPORTS, FLAG_ALL_RUNS, "all-runs", NULL,
     "merge every run of each folder, not only the latest"},
    {EXAMINES, FLAG_FORMAT, "format", "FORMAT", "text or json (default: text)"},
    {EXAMINES, FLAG_MPI, "mpi", "LIBRARY",
     "mpich, openmpi, abi, or the path of a program or a libmpi.so (default: the launcher's)"},
    {EXAMINES, FLAG_PROBES, "probes", "LIST",
     "the probes to run, separated by commas (default: all)"},
    {EXAMINES, FLAG_TIME_LIMIT, "time-limit", "SECONDS",
     "for the whole; with more, each probe runs for longer (default: 30)"},
};

static bool accepts(enum command_kind kind, const struct option_spec *spec) {
    if (kind != REPORTS)
        return kind == LAUNCHES;
    return spec->field == offsetof(struct options, enforce) ||
           spec->field == offsetof(struct options, strict) ||
           spec->field == offsetof(struct options, error_exitcode) ||
           spec->field == offsetof(struct options, suppressions) ||
           spec->field == offsetof(struct options, severity) ||
           spec->field == offsetof(struct options, wrappers) ||
           spec->field == offsetof(struct options, verbose);
}

static bool set(struct options *options, const struct option_spec *spec, const char *value,
                const char *source) {
    struct option_error error;
    if (options_set(options, spec, value, source, &error))
        return true;
    say("%s", error.text);
    return false;
}

static bool read_variables(struct options *options, enum command_kind kind) {
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        const char *value = variable(spec->variable);
        if (value && accepts(kind, spec) && !set(options, spec, value, spec->variable))
            return false;
    }
    return true;
}

static bool read_flag(struct arguments *arguments, int index, const char *value) {
    const struct option_spec *spec = &option_specs[index];
    char flag[64];
    snprintf(flag, sizeof flag, "--%s", spec->flag);
    const bool is_list = spec->field == offsetof(struct options, severity) ||
                         spec->field == offsetof(struct options, wrappers);
    char *typed = is_list && arguments->typed[index]
                      ? formatted("%s,%s", arguments->typed[index], value)
                      : copy_of(value ? value : "1");
    free(arguments->typed[index]);
    arguments->typed[index] = typed;
    return set(&arguments->options, spec, arguments->typed[index], flag);
}

static void list_flags(struct option *flags, enum command_kind kind) {
    *flags++ = (struct option){"help", no_argument, NULL, 'h'};
    for (const struct own_flag *own = own_flags; own < own_flags + COUNT_OF(own_flags); own++)
        if (own->kind == kind)
            *flags++ = (struct option){own->flag, own->argument ? required_argument : no_argument,
                                       NULL, own->code};
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        /* A switch may have a value, so that --enforce=no overrides its variable. */
        int value = spec->argument ? required_argument : optional_argument;
        if (accepts(kind, spec))
            *flags++ = (struct option){spec->flag, value, NULL, FLAG_FIRST_SPEC + i};
    }
}

static void refuse_flag(char **argv, const struct option *flags) {
    char known[512] = "";
    size_t length = 0;
    for (const struct option *flag = flags; flag->name && length < sizeof known; flag++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s--%s",
                                   length ? ", " : "", flag->name);
    char letter[] = {'-', (char)optopt, '\0'};
    say("%s has no flag '%s': use %s", argv[0],
        optopt && optopt < FLAG_FORMAT ? letter : argv[optind - 1], known);
}

static bool read_flags(struct arguments *arguments, enum command_kind kind, int argc, char **argv) {
    /* With --help and the end mark. */
    struct option flags[OPTION_COUNT + COUNT_OF(own_flags) + 2] = {{0}};
    const char **next_debug_path = arguments->debug_paths;
    list_flags(flags, kind);
    int flag = 0;
    while ((flag = getopt_long(argc, argv, kind == REPORTS ? ":h" : "+:h", flags, NULL)) != -1) {
        if (optarg && optarg == argv[optind - 1] && strncmp(optarg, "--", 2) == 0) {
            say("%s needs a value, but is followed by %s", argv[optind - 2], optarg);
            return false;
        }
        if (flag == 'h') {
            arguments->help = true;
        } else if (flag == FLAG_FORMAT) {
            arguments->format = optarg;
        } else if (flag == FLAG_SOURCE_ROOT) {
            arguments->source_root = optarg;
        } else if (flag == FLAG_DEBUG) {
            *next_debug_path++ = optarg;
        } else if (flag == FLAG_ALL_RUNS) {
            arguments->all_runs = true;
        } else if (flag == FLAG_MPI) {
            arguments->mpi = optarg;
        } else if (flag == FLAG_PROBES) {
            arguments->probes = optarg;
        } else if (flag == FLAG_TIME_LIMIT) {
            arguments->time_limit = optarg;
        } else if (flag == ':') {
            say("%s needs a value", argv[optind - 1]);
            return false;
        } else if (flag < FLAG_FIRST_SPEC) {
            refuse_flag(argv, flags);
            return false;
        } else if (!read_flag(arguments, flag - FLAG_FIRST_SPEC, optarg)) {
            return false;
        }
    }
    arguments->operands = argv + optind;
    return true;
}

bool arguments_parse(struct arguments *arguments, enum command_kind kind, int argc, char **argv) {
    *arguments = (struct arguments){.options = options_default(),
                                    .debug_paths = allocate((size_t)argc, sizeof(char *))};
    if (!read_variables(&arguments->options, kind) || !read_flags(arguments, kind, argc, argv))
        return false;
    struct option_error error;
    if (options_validate(&arguments->options, &error) &&
        severities_read(&chosen_severities, arguments->options.severity, &error))
        return true;
    say("%s", error.text);
    return false;
}

void arguments_free(struct arguments *arguments) {
    for (int i = 0; i < OPTION_COUNT; i++)
        free(arguments->typed[i]);
    free(arguments->debug_paths);
}

void arguments_export(const struct arguments *arguments) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (arguments->typed[i])
            set_variable(option_specs[i].variable, arguments->typed[i]);
    /* Ranks may start in another folder. */
    const char *suppressions = arguments->options.suppressions;
    char *path = suppressions ? realpath(suppressions, NULL) : NULL;
    if (path)
        set_variable(SUPPRESSIONS_VARIABLE, path);
    free(path);
}

static void print_flag(FILE *out, const char *name, const char *argument, const char *help) {
    char flag[64];
    snprintf(flag, sizeof flag, "--%s %s", name, argument ? argument : "");
    fprintf(out, "  %-20s %s", flag, help);
}

void arguments_print_help(FILE *out, enum command_kind kind) {
    for (const struct own_flag *own = own_flags; own < own_flags + COUNT_OF(own_flags); own++) {
        if (own->kind != kind)
            continue;
        print_flag(out, own->flag, own->argument, own->help);
        fputc('\n', out);
    }
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT;
         spec++) {
        if (!accepts(kind, spec))
            continue;
        print_flag(out, spec->flag, spec->argument, spec->help);
        fprintf(out, " [%s]\n", spec->variable);
    }
}
