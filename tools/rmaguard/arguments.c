#include "arguments.h"

#include "base/message.h"
#include "environment.h"

#include <getopt.h>

/* What getopt_long returns. Above every character, so that they cannot be taken for one. */
enum { FLAG_FORMAT = 256, FLAG_FIRST_SPEC };

static bool accepts(enum command_kind kind, const struct option_spec *spec) {
    return kind == LAUNCHES || spec->field == offsetof(struct options, enforce) ||
           spec->field == offsetof(struct options, error_exitcode) ||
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
    arguments->typed[index] = value ? value : "1";
    return set(&arguments->options, spec, arguments->typed[index], flag);
}

static void list_flags(struct option *flags, enum command_kind kind) {
    *flags++ = (struct option){"help", no_argument, NULL, 'h'};
    if (kind == REPORTS)
        *flags++ = (struct option){"format", required_argument, NULL, FLAG_FORMAT};
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        /* A switch may have a value, so that --enforce=no overrides its variable. */
        int value = spec->argument ? required_argument : optional_argument;
        if (accepts(kind, spec))
            *flags++ = (struct option){spec->flag, value, NULL, FLAG_FIRST_SPEC + i};
    }
}

static void refuse_flag(char **argv, const struct option *flags) {
    char known[256] = "";
    size_t length = 0;
    for (const struct option *flag = flags; flag->name && length < sizeof known; flag++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s--%s",
                                   length ? ", " : "", flag->name);
    char letter[] = {'-', (char)optopt, '\0'};
    say("%s has no flag '%s': use %s", argv[0], optopt ? letter : argv[optind - 1], known);
}

static bool read_flags(struct arguments *arguments, enum command_kind kind, int argc, char **argv) {
    struct option flags[OPTION_COUNT + 3] = {{0}}; /* with --help, --format and the end mark */
    list_flags(flags, kind);
    int flag = 0;
    while ((flag = getopt_long(argc, argv, kind == LAUNCHES ? "+:h" : ":h", flags, NULL)) != -1) {
        if (flag == 'h') {
            arguments->help = true;
        } else if (flag == FLAG_FORMAT) {
            arguments->format = optarg;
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
    *arguments = (struct arguments){.options = options_default()};
    if (!read_variables(&arguments->options, kind) || !read_flags(arguments, kind, argc, argv))
        return false;
    struct option_error error;
    if (options_validate(&arguments->options, &error))
        return true;
    say("%s", error.text);
    return false;
}

void arguments_export(const struct arguments *arguments) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (arguments->typed[i])
            set_variable(option_specs[i].variable, arguments->typed[i]);
}

void arguments_print_help(FILE *out, enum command_kind kind) {
    if (kind == REPORTS)
        fprintf(out, "  %-20s %s\n", "--format FORMAT", "text or json (default: text)");
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!accepts(kind, spec))
            continue;
        char flag[64];
        snprintf(flag, sizeof flag, "--%s %s", spec->flag, spec->argument ? spec->argument : "");
        fprintf(out, "  %-20s %s [%s]\n", flag, spec->help, spec->variable);
    }
}
