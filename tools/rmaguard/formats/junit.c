#include "formats/junit.h"

#include "formats/identity.h"
#include "formats/markup.h"
#include "formats/text_parts.h"

enum outcome { PASSED, FAILED, BROKEN, SKIPPED, OUTCOMES };

static enum outcome outcome_of_finding(const struct finding *finding, bool strict) {
    if (finding->suppressed)
        return SKIPPED;
    return finding_fails(finding, strict) ? FAILED : PASSED;
}

static enum outcome outcome_of_run(const struct results *results) {
    if (results->coverage != COVERAGE_COMPLETE)
        return BROKEN;
    return results->checks == CHECKS_OFF ? SKIPPED : PASSED;
}

static void print_attribute(FILE *out, const char *name, const char *value) {
    fprintf(out, " %s=\"", name);
    markup_print(out, value);
    fputc('"', out);
}

/* Ends the opening tag of a test case, and then the case. */
static void print_outcome(FILE *out, enum outcome outcome, const char *type, const char *message,
                          const char *text) {
    static const char *const elements[OUTCOMES] = {"system-out", "failure", "error", "skipped"};
    fprintf(out, " time=\"0\">\n      <%s", elements[outcome]);
    if (outcome == FAILED || outcome == BROKEN)
        print_attribute(out, "type", type);
    if (outcome != PASSED)
        print_attribute(out, "message", message);
    fputc('>', out);
    markup_print_lines(out, text);
    fprintf(out, "</%s>\n    </testcase>\n", elements[outcome]);
}

static void print_run_case(FILE *out, const struct results *results) {
    char *summary = summary_text(results);
    fputs("    <testcase classname=\"rmaguard.run\" name=\"every process was checked to its end\"",
          out);
    print_outcome(out, outcome_of_run(results), "incomplete", summary, summary);
    free(summary);
}

/* Services follow a case by its name, and GitLab drops all but one of a name: so no line number,
 * and the identity. */
static void print_name_and_place(FILE *out, struct sources *sources, const struct finding *finding,
                                 const struct identity *identity) {
    const struct site *site = finding->site_count > 0 ? &finding->sites[0] : NULL;
    const struct frame *frame = site ? sources_own_frame(sources, site) : &(struct frame){0};
    char *name = copy_of(finding->rule);
    if (site && site->call)
        append(&name, ": %s", site->call);
    if (frame->function)
        append(&name, " in %s", frame->function);
    append(&name, " (%s)", identity->text);
    print_attribute(out, "name", name);
    free(name);
    const struct source_file *file = sources_find(sources, frame);
    if (file) {
        print_attribute(out, "file", file->path);
        fprintf(out, " line=\"%u\"", frame->line);
    }
}

static void print_finding_case(FILE *out, struct sources *sources, const struct entry *entry,
                               const struct identity *identity, bool strict) {
    const struct finding *finding = &entry->finding;
    char *message = formatted("%s%s", finding->suppressed ? "suppressed: " : "", finding->message);
    char *text = entry_text(entry);
    fprintf(out, "    <testcase classname=\"rmaguard.%ss\"", severity_names[finding->severity]);
    print_name_and_place(out, sources, finding, identity);
    print_outcome(out, outcome_of_finding(finding, strict), finding->rule, message, text);
    free(text);
    free(message);
}

static void print_totals(FILE *out, const struct results *results, bool strict) {
    size_t totals[OUTCOMES] = {0};
    totals[outcome_of_run(results)]++;
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        totals[outcome_of_finding(&entry->finding, strict)]++;
    fprintf(out, " tests=\"%u\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n",
            HASH_COUNT(results->entries) + 1, totals[FAILED], totals[BROKEN], totals[SKIPPED]);
}

void print_junit(const struct results *results, const struct arguments *arguments) {
    FILE *out = stdout;
    bool strict = arguments->options.strict;
    struct sources sources = sources_open(arguments->source_root, results);
    struct identity *identities = identify_entries(results, &sources);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    fputs("  <testsuite name=\"rmaguard\"", out);
    print_totals(out, results, strict);
    print_run_case(out, results);
    const struct identity *identity = identities;
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        print_finding_case(out, &sources, entry, identity++, strict);
    fputs("  </testsuite>\n</testsuites>\n", out);
    free(identities);
    sources_close(&sources);
}
