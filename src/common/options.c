#include "common/options.h"

#include "os/stderr.h"
#include "util/compiler.h"
#include "util/spelling.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "RMAGUARD_"
#define FIELD(name) offsetof(struct options, name)

const char *const check_level_names[] = {"off", "rules", "races", "memory"};
const char *const fixup_names[] = {"locks", "shared", "library", "allocate"};

static const char *const off_on[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
static const char *const report_end[] = {"report", "end"};
static const char *const stop_actions[] = {"off", "trap", "abort", "wait"};

/* A value is one of `names`, if there are any, or else a number in that range, if there is one. */
struct option_kind {
    const char *choices;
    const char *const *names;
    size_t name_count;
    int lowest, highest;
    bool is_text;
};

static const struct option_kind
    as_switch = {"1/0, true/false, yes/no or on/off", .names = off_on, COUNT_OF(off_on)},
    as_level = {"off, rules, races or memory", .names = check_level_names, CHECK_LEVELS},
    as_fixups = {.choices =
                     "all, none, or a comma-separated list of locks, shared, library and allocate"},
    as_deadlock = {"end or report", .names = report_end, COUNT_OF(report_end)},
    as_signals = {"on or off", .names = off_on, COUNT_OF(off_on)},
    as_status = {"a number from 1 to 255", .lowest = 1, UCHAR_MAX},
    as_seconds = {"a whole number of seconds, or 0 for never", .lowest = 0, INT_MAX},
    as_mebibytes = {"a whole number of MiB from 1 to 65536", .lowest = 1, 1 << 16},
    as_percent = {"a whole percentage from 0 to 100", .lowest = 0, 100},
    as_stop = {"trap, abort, wait or off", .names = stop_actions, COUNT_OF(stop_actions)},
    as_path = {"a path", .is_text = true},
    as_severities = {"a comma-separated list of RULE=LEVEL", .is_text = true},
    as_globs = {"a comma-separated list of files or functions", .is_text = true},
    as_name = {"a name", .is_text = true};

const struct option_spec option_specs[] = {
    {"checks", PREFIX "CHECKS", "LEVEL", &as_level, FIELD(checks),
     "off, rules, races or memory (default: rules)"},
    {"fixups", PREFIX "FIXUPS", "LIST", &as_fixups, FIELD(fixups),
     "any of locks, shared, library, allocate; or all, none (default: all)"},
    {"enforce", PREFIX "ENFORCE", NULL, &as_switch, FIELD(enforce), "an error fails the job"},
    {"strict", PREFIX "STRICT", NULL, &as_switch, FIELD(strict),
     "enforce, and let warnings fail the job too"},
    {"error-exitcode", PREFIX "ERROR_EXITCODE", "N", &as_status, FIELD(error_exitcode),
     "the status used in place of 66"},
    {"halt", PREFIX "HALT", NULL, &as_switch, FIELD(halt), "end the job at the first error"},
    {"stop", PREFIX "STOP", "ACTION", &as_stop, FIELD(stop),
     "at the first error: trap into a debugger, abort with a core, or wait for a debugger"},
    {"severity", PREFIX "SEVERITY", "LIST", &as_severities, FIELD(severity),
     "RULE=LEVEL,... makes rules an error, a warning or a note"},
    {"wrappers", PREFIX "WRAPPERS", "GLOBS", &as_globs, FIELD(wrappers),
     "files or functions that only pass calls on: blame their callers"},
    {"test", TEST_VARIABLE, "NAME", &as_name, FIELD(test), "the test that findings come from"},
    {"out", PREFIX "OUT", "DIR", &as_path, FIELD(out), "keep each process's findings there"},
    {"suppressions", PREFIX "SUPPRESSIONS", "FILE", &as_path, FIELD(suppressions),
     "findings to accept"},
    {"stall-time", PREFIX "STALL_TIME", "SECONDS", &as_seconds, FIELD(stall_time),
     "say what ranks wait for after this long; 0 for never (default: 30)"},
    {"deadlock", PREFIX "DEADLOCK", "ACTION", &as_deadlock, FIELD(ends_deadlocks),
     "after a proven deadlock, end the job or only report it (default: end)"},
    {"signals", PREFIX "SIGNALS", "on|off", &as_signals, FIELD(signal_choice),
     "install handlers for crash reports (default: on, unless checks and fixups are off)"},
    {"race-memory", PREFIX "RACE_MEMORY", "MIB", &as_mebibytes, FIELD(race_memory),
     "the most that a rank keeps to find races (default: 128)"},
    {"sample", PREFIX "SAMPLE", "PERCENT", &as_percent, FIELD(sample),
     "the share of time for sampling loads and stores at the races level; 0 for none (default: 5)"},
    {"profile", PREFIX "PROFILE", NULL, &as_switch, FIELD(profile), "say where RMA time goes"},
    {"all-ranks", PREFIX "ALL_RANKS", NULL, &as_switch, FIELD(all_ranks),
     "every rank has the preload, where the launcher cannot tell"},
    {"verbose", PREFIX "VERBOSE", NULL, &as_switch, FIELD(verbose),
     "print notes too, and findings with one cause apart"},
};

struct word {
    const char *start;
    size_t length;
};

static struct word trimmed(const char *start, size_t length) {
    while (length > 0 && isspace((unsigned char)start[0]))
        start++, length--;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    return (struct word){start, length};
}

static int index_of(struct word word, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strlen(names[i]) == word.length && strncasecmp(names[i], word.start, word.length) == 0)
            return (int)i;
    return -1;
}

static bool parse_fixups(struct word list, unsigned *fixups) {
    static const char *const none_all[] = {"none", "all"};
    int whole = index_of(list, none_all, COUNT_OF(none_all));
    unsigned chosen = whole == 1 ? FIXUPS_ALL : 0;
    for (const char *rest = list.start; whole < 0; rest++) {
        size_t length = strcspn(rest, ",");
        int index = index_of(trimmed(rest, length), fixup_names, FIXUP_KINDS);
        if (index < 0)
            return false;
        chosen |= 1U << index;
        rest += length;
        if (*rest == '\0')
            break;
    }
    *fixups = chosen;
    return true;
}

/* The number, or the index of the name; -1 for a bad value. */
static int number_of(struct word word, const struct option_kind *kind) {
    if (kind->names)
        return index_of(word, kind->names, kind->name_count);
    char *end = NULL;
    long number = strtol(word.start, &end, 10);
    bool is_whole = word.length > 0 && end == word.start + word.length;
    return is_whole && number >= kind->lowest && number <= kind->highest ? (int)number : -1;
}

static bool parse(const struct option_kind *kind, const char *value, void *field) {
    struct word word = trimmed(value, strlen(value));
    if (kind == &as_fixups)
        return parse_fixups(word, field);
    if (kind->is_text) {
        *(const char **)field = value;
        return word.length > 0;
    }
    int number = number_of(word, kind);
    if (number < 0)
        return false;
    if (kind == &as_switch || kind == &as_deadlock)
        *(bool *)field = number % 2;
    else if (kind == &as_signals)
        *(enum choice *)field = number % 2 ? CHOSEN_ON : CHOSEN_OFF;
    else
        *(int *)field = number; /* or an enum */
    return true;
}

struct options options_default(void) {
    return (struct options){.checks = CHECKS_RULES,
                            .fixups = FIXUPS_ALL,
                            .error_exitcode = STATUS_ERRORS,
                            .ends_deadlocks = true,
                            .stall_time = 30,
                            .race_memory = 128,
                            .sample = -1};
}

bool options_set(struct options *options, const struct option_spec *spec, const char *value,
                 const char *source, struct option_error *error) {
    if (parse(spec->kind, value, (char *)options + spec->field))
        return true;
    snprintf(error->text, sizeof error->text, "bad value '%.200s' for %s: use %s", value, source,
             spec->kind->choices);
    return false;
}

bool options_read_environment(struct options *options, struct option_error *error) {
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT;
         spec++) {
        const char *value = getenv(spec->variable);
        if (value && *value && !options_set(options, spec, value, spec->variable, error))
            return false;
    }
    if (getenv(RUN_VARIABLE) && getenv(RUN_OUT_VARIABLE))
        options->out = getenv(RUN_OUT_VARIABLE);
    return true;
}

bool options_validate(struct options *options, struct option_error *error) {
    options->enforce |= options->strict;
    bool has_work = options->checks != CHECKS_OFF || options->fixups != 0;
    options->signals =
        options->signal_choice == NOT_CHOSEN ? has_work : options->signal_choice == CHOSEN_ON;
    if (!options->enforce || options->checks != CHECKS_OFF)
        return true;
    snprintf(error->text, sizeof error->text,
             "--enforce (" PREFIX "ENFORCE) has nothing to enforce with --checks off (" PREFIX
             "CHECKS)");
    return false;
}

static const char *nearest_variable(const char *name) {
    const char *nearest = option_specs[0].variable;
    for (size_t i = 1; i < OPTION_COUNT; i++)
        if (edit_distance(name, option_specs[i].variable) < edit_distance(name, nearest))
            nearest = option_specs[i].variable;
    return nearest;
}

void options_warn_of_unknown_variables(void) {
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0)
            continue;
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        const char *nearest = nearest_variable(name);
        if (strcmp(name, nearest) != 0 && strcmp(name, RUN_VARIABLE) != 0 &&
            strcmp(name, PROCESS_VARIABLE) != 0 && strcmp(name, LAUNCH_VARIABLE) != 0 &&
            strcmp(name, LAUNCHER_VARIABLE) != 0 && strcmp(name, MARK_VARIABLE) != 0 &&
            strcmp(name, COMMAND_VARIABLE) != 0 && strcmp(name, RUN_OUT_VARIABLE) != 0)
            say("warning: unknown variable %s is ignored; did you mean %s?", name, nearest);
    }
}
