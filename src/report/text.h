/* Findings and the summary as people read them. */
#pragma once

#include "common/options.h"
#include "report/crash.h"

#include <stdio.h>

struct summary {
    unsigned long findings[SEVERITIES]; /* distinct ones, not repeats */
    unsigned long repaired_errors;
    unsigned long suppressed;
    unsigned long ranks;
    enum check_level asked;
    enum check_level ran;
    struct coverage_note {
        uint64_t assumed;   /* how often the search for races assumed order */
        uint64_t capped;    /* ranks that forgot accesses */
        uint64_t sampled;   /* ranks whose loads and stores were sampled */
        uint64_t unsampled; /* ranks with a window where they were not, or not to the end */
    } races;
    const char *why_unsampled; /* on one of those, or NULL */
    uint64_t served_windows;
    bool notes_shown;
    const char *incomplete; /* why not every process was checked to its end, or NULL */
};

/* True for a terminal, unless NO_COLOR is set. */
bool text_wants_colour(int fd);

/* `repeats` is an extra line such as "12 times on ranks 0, 2", or NULL. */
void text_print_finding(FILE *out, const struct finding *finding, const char *repeats, bool colour);

/* What ranks wait for, which is no finding. */
void text_print_waiting(FILE *out, const char *headline, const struct site *sites, size_t count);

/* Allocates nothing. */
void text_print_crash(FILE *out, const struct crash *crash, const char *repeats);

/* One line that counts a finding which was printed in full before. */
void text_print_repeats(FILE *out, const struct finding *finding, const char *repeats);

/* One line of a list. `reason` has its own punctuation. */
void text_print_in_brief(FILE *out, const struct finding *finding, uint64_t count,
                         const char *reason);

void text_print_summary(FILE *out, const struct summary *summary);

void summary_count(struct summary *summary, enum severity severity, bool repaired, bool suppressed);
