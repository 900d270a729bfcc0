#include "report/text.h"

#include "util/utf8.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

const char *const severity_names[] = {"note", "warning", "error"};
const char *const crash_location_names[] = {"program", "library", "rmaguard", "unknown"};
const char *const prior_record_names[] = {"kept", "broken", "unchecked"};
static const char *const severity_colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};

bool text_wants_colour(int fd) {
    const char *refused = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(refused && *refused) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* `text` may come from the program, and must not steer the terminal or forge a line. */
static void print_safely(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    for (char spelled[UTF8_SPELLING]; *text; fputs(spelled, out))
        text += utf8_spell(text, spelled);
    fputs(after, out);
}

static void print_place(FILE *out, const struct frame *frame) {
    if (frame->function)
        print_safely(out, "in ", frame->function, " ");
    if (frame->file) {
        print_safely(out, "at ", frame->file, ":");
        fprintf(out, "%u", frame->line);
    } else {
        print_safely(out, "at ", frame->module ? frame->module : "?", "+");
        fprintf(out, "0x%" PRIx64, frame->offset);
    }
}

static void print_source(FILE *out, const struct frame *frame) {
    if (!frame->source)
        return;
    fprintf(out, "  %5u", frame->line);
    print_safely(out, " | ", frame->source, "\n");
}

/* The first caller in another file is likely the one that uses a wrapper, so it has its line. */
static void print_callers(FILE *out, const struct site *site) {
    const char *file = site->place.file ? site->place.file : "";
    bool has_shown_source = site->wrappers > 0;
    for (size_t i = 1; i < site->depth; i++) {
        const struct frame *frame = &site->stack[i];
        fprintf(out, "    #%zu ", i);
        print_place(out, frame);
        fputc('\n', out);
        if (has_shown_source || !frame->source || !frame->file || strcmp(frame->file, file) == 0)
            continue;
        print_source(out, frame);
        has_shown_source = true;
    }
}

static void print_site(FILE *out, const struct site *site) {
    print_safely(out, "  ", site->label, " ");
    fprintf(out, "on rank %d, ", site->rank);
    if (site->thread)
        fprintf(out, "thread %ld, ", site->thread);
    print_place(out, &site->place);
    fputc('\n', out);
    print_source(out, &site->place);
    if (site->detail)
        print_safely(out, "    ", site->detail, "\n");
    if (site->wrappers > 0) {
        fputs("    through a wrapper, ", out);
        print_place(out, site->stack - site->wrappers);
        fputc('\n', out);
    }
    print_callers(out, site);
    if (site->completed_by) {
        print_safely(out, "    pending until ", site->completed_by, " ");
        print_place(out, &site->completion);
        fputc('\n', out);
    }
}

static void print_line(FILE *out, const char *name, const char *text) {
    if (text)
        print_safely(out, name, text, "\n");
}

/* What follows a headline. `repeats` and `hint` may be NULL. */
static void print_body(FILE *out, const struct site *sites, size_t count, const char *repeats,
                       const char *hint) {
    for (size_t i = 0; i < count; i++)
        print_site(out, &sites[i]);
    print_line(out, "  seen: ", repeats);
    print_line(out, "  hint: ", hint);
}

void text_print_finding(FILE *out, const struct finding *finding, const char *repeats,
                        bool colour) {
    enum { FOLDED_SHOWN = 3 };
    fprintf(out, "rmaguard: %s%s:%s", colour ? severity_colours[finding->severity] : "",
            severity_names[finding->severity], colour ? PLAIN BOLD : "");
    print_safely(out, " ", finding->message, finding->repaired ? " (repaired)" : "");
    print_safely(out, colour ? PLAIN " [" : " [", finding->rule, "]\n");
    size_t folded = 0;
    for (const struct site *site = finding->sites; site < finding->sites + finding->site_count;
         site++)
        if (strcmp(site->role, "also") != 0 || folded++ < FOLDED_SHOWN)
            print_site(out, site);
    if (finding->folded > FOLDED_SHOWN)
        fprintf(out, "  and %zu more like these, which --verbose reports one by one\n",
                finding->folded - FOLDED_SHOWN);
    print_line(out, "  test: ", finding->tests);
    print_body(out, NULL, 0, repeats, finding->hint);
}

void text_print_waiting(FILE *out, const char *headline, const struct site *sites, size_t count) {
    print_safely(out, "rmaguard: info: ", headline, "\n");
    print_body(out, sites, count, NULL, NULL);
}

void text_print_crash(FILE *out, const struct crash *crash, const char *repeats) {
    print_safely(out, crash->is_fatal ? "rmaguard: crash: " : "rmaguard: info: ", crash->message,
                 "\n");
    print_body(out, crash->sites, crash->site_count, repeats, crash->hint);
}

void text_print_repeats(FILE *out, const struct finding *finding, const char *repeats) {
    print_safely(out, "rmaguard: ", finding->rule, " ");
    if (finding->site_count > 0) {
        print_place(out, &finding->sites[0].place);
        fputc(' ', out);
    }
    fprintf(out, "was seen %s\n", repeats);
}

static const char *plural(unsigned long count) {
    return count == 1 ? "" : "s";
}

void text_print_in_brief(FILE *out, const struct finding *finding, uint64_t count,
                         const char *reason) {
    fprintf(out, "  %" PRIu64 " time%s", count, plural(count));
    if (finding->site_count > 0) {
        print_safely(out, " by ", finding->sites[0].call ? finding->sites[0].call : "a load", " ");
        print_place(out, &finding->sites[0].place);
    }
    print_safely(out, "", reason, "\n");
}

static void print_levels(FILE *out, int first, int last) {
    for (int level = first; level <= last; level++)
        fprintf(out, "%s%s", level > first ? ", " : "", check_level_names[level]);
}

static void print_coverage(FILE *out, const struct summary *summary) {
    fputs(summary->ran == CHECKS_OFF ? " Checked: nothing" : " Checked: ", out);
    print_levels(out, CHECKS_RULES, (int)summary->ran);
    fputc('.', out);
    if (summary->ran == CHECKS_MEMORY)
        return;
    fputs(" Not checked: ", out);
    print_levels(out, (int)summary->ran + 1, CHECKS_MEMORY);
    if (summary->asked <= summary->ran)
        fputs(" (--checks).", out);
    else
        fprintf(out, " (%s was asked for, but did not run).", check_level_names[summary->asked]);
}

void text_print_summary(FILE *out, const struct summary *summary) {
    unsigned long errors = summary->findings[SEVERITY_ERROR];
    unsigned long warnings = summary->findings[SEVERITY_WARNING];
    unsigned long notes = summary->findings[SEVERITY_NOTE];
    fprintf(out, "rmaguard: %lu error%s, %lu warning%s on %lu rank%s.", errors, plural(errors),
            warnings, plural(warnings), summary->ranks, plural(summary->ranks));
    print_coverage(out, summary);
    if (summary->races.unsampled) {
        print_safely(out, " Loads and stores were not sampled",
                     summary->races.sampled ? " throughout" : "",
                     summary->why_unsampled ? ", since " : "");
        print_safely(out, "", summary->why_unsampled ? summary->why_unsampled : "", ".");
    } else if (summary->races.sampled) {
        fputs(" Loads and stores were sampled.", out);
    }
    if (summary->served_windows)
        fprintf(out, " %" PRIu64 " window%s served by rmaguard.", summary->served_windows,
                plural(summary->served_windows));
    if (summary->repaired_errors)
        fprintf(out, " %lu error%s repaired.", summary->repaired_errors,
                plural(summary->repaired_errors));
    if (summary->suppressed)
        fprintf(out, " %lu suppressed.", summary->suppressed);
    if (notes && !summary->notes_shown)
        fprintf(out, " %lu note%s (--verbose).", notes, plural(notes));
    if (summary->races.assumed)
        fprintf(out, " Order was assumed %" PRIu64 " time%s (--verbose).", summary->races.assumed,
                plural(summary->races.assumed));
    if (summary->races.capped)
        fprintf(out, " The cap on memory cost coverage on %" PRIu64 " rank%s (--race-memory).",
                summary->races.capped, plural(summary->races.capped));
    if (summary->incomplete)
        print_safely(out, " Incomplete: ", summary->incomplete, ".");
    fputc('\n', out);
}

void summary_count(struct summary *summary, enum severity severity, bool repaired,
                   bool suppressed) {
    summary->suppressed += suppressed;
    if (suppressed)
        return;
    summary->findings[severity]++;
    summary->repaired_errors += severity == SEVERITY_ERROR && repaired;
}
