/* The text report, which may be printed in instalments while the job runs. */
#pragma once

#include "journal/results.h"

struct text_report {
    FILE *out;
    bool verbose;
    struct shown *shown; /* the findings printed in full so far */
};

/* Prints the findings that no earlier call has printed. */
void print_new_findings(struct text_report *report, const struct results *results);

/* Prints the rest, the final counts of those printed earlier, and the summary. Ends the report. */
void print_conclusion(struct text_report *report, const struct results *results);

void print_summary(FILE *out, const struct results *results, bool notes_shown);
