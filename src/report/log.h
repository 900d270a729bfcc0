/* This process's findings: each is written once, to the journal and stderr, and then counted. */
#pragma once

#include "base/options.h"
#include "report/text.h"

/* `halt` is called after an error is on record, if options->halt. Until this, alarms are dropped.
 */
void log_start(const struct options *options, int rank, void (*halt)(void));

/* For a thread that may make no MPI call, and will end the job in its own way. */
void log_never_halt(void);

/* Says that something goes unchecked. Only the first reason is told. */
void log_gap(const char *reason);

/* The first gap's reason, or NULL. */
const char *log_first_gap(void);

bool log_has_errors(void);

/* What it takes to count a finding once in a summary over all ranks. */
struct tally {
    uint64_t fingerprint;
    uint32_t severity;
    uint32_t repaired;
};

/* Copies up to `capacity` tallies, and returns how many there are. */
size_t log_tallies(struct tally *tallies, size_t capacity);

/* Counts this process's findings into the summary. */
void log_summarise(struct summary *summary);

/* Writes the counts that have grown since they were last written. */
void log_write_counts(void);

void log_print_summary(const struct summary *summary);
