/* `rmaguard report`: prints runs' journals in one of the formats. */
#include "commands.h"
#include "formats/html.h"
#include "formats/json.h"
#include "formats/junit.h"
#include "formats/sarif.h"
#include "formats/text.h"
#include "journal/presentation.h"
#include "journal/runs.h"
#include "journal/suppress.h"
#include "journal/symbolise.h"
#include "journal/verdict.h"
#include "os/stderr.h"

#include <strings.h>

static void report_text(const struct results *results, const struct arguments *arguments) {
    print_conclusion(&(struct text_report){.out = stdout, .verbose = arguments->options.verbose},
                     results);
}

static void report_json(const struct results *results, const struct arguments *arguments) {
    (void)arguments;
    if (results->incomplete) /* the JSON says that it is; the summary says why */
        print_summary(stderr, results, true);
    print_json(stdout, results);
}

static void report_suppressions(const struct results *results, const struct arguments *arguments) {
    if (results->incomplete)
        print_summary(stderr, results, true);
    print_suppressions(stdout, results, arguments->source_root);
}

static const struct format {
    const char *name;
    void (*print)(const struct results *, const struct arguments *);
} formats[] = {{"text", report_text},  {"json", report_json},
               {"sarif", print_sarif}, {"junit", print_junit},
               {"html", print_html},   {"suppressions", report_suppressions}};

static const struct format *find_format(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!name || strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    say("bad value '%s' for --format: use text, json, sarif, junit, html or suppressions", name);
    return NULL;
}

int command_report(const struct arguments *arguments) {
    const struct options *options = &arguments->options;
    options_warn_of_unknown_variables();
    const struct format *format = find_format(arguments->format);
    /* A run with --checks off did all that it was asked to, but there is nothing to enforce. */
    struct results results = {.required = options->enforce ? CHECKS_RULES : CHECKS_OFF};
    struct suppressions suppressions;
    if (!format || !suppressions_load(&suppressions, options->suppressions) ||
        !runs_read(&results, arguments->operands, arguments->all_runs))
        return STATUS_USAGE;
    symbolise(&results, arguments);
    results_suppress(&results, &suppressions);
    results_choose_severities(&results);
    if (format->print != report_suppressions)
        results_present(&results, options);
    results_conclude(&results);
    format->print(&results, arguments);
    int status = verdict(&results, options, 0);
    results_free(&results);
    suppressions_free(&suppressions);
    return status;
}
