/* `rmaguard report`: prints a run's journals in one of the formats. */
#include "commands.h"
#include "formats/html.h"
#include "formats/json.h"
#include "formats/junit.h"
#include "formats/sarif.h"
#include "formats/text.h"
#include "journal/out_folder.h"
#include "journal/reader.h"
#include "journal/suppress.h"
#include "journal/symbolise.h"
#include "journal/verdict.h"
#include "os/stderr.h"

#include <errno.h>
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

/* A folder with no run in it may itself be a run's folder, which is how to read an earlier one. */
static bool read_latest_run(struct results *results, const char *out) {
    char *run = NULL;
    bool readable = out_folder_latest_run(out, &run);
    char *folder = run ? out_folder_run_path(out, run) : copy_of(out);
    readable = readable && journals_read(results, folder);
    if (!readable)
        say("cannot read %s: %s", folder, strerror(errno));
    else if (run)
        results->unanswered_launches = out_folder_launches_since(out, run);
    else
        results->unanswered_launches = out_folder_launches_beside(folder);
    free(folder);
    free(run);
    return readable;
}

int command_report(const struct arguments *arguments) {
    const struct options *options = &arguments->options;
    options_warn_of_unknown_variables();
    const struct format *format = find_format(arguments->format);
    /* A run with --checks off did all that it was asked to, but there is nothing to enforce. */
    struct results results = {.required = options->enforce ? CHECKS_RULES : CHECKS_OFF};
    struct suppressions suppressions;
    if (!format || !suppressions_load(&suppressions, options->suppressions) ||
        !read_latest_run(&results, arguments->operands[0]))
        return STATUS_USAGE;
    symbolise(&results, arguments);
    results_suppress(&results, &suppressions);
    results_conclude(&results);
    format->print(&results, arguments);
    int status = verdict(&results, options, 0);
    results_free(&results);
    suppressions_free(&suppressions);
    return status;
}
