/* This process's findings: each is written once, to the journal and stderr, and then counted. */
#pragma once

#include "common/options.h"
#include "report/suppressions.h"
#include "report/text.h"
#include "util/compiler.h"

/* `halt` is called after an error is on record, if options->halt. Findings before this call are
 * dropped. `suppressions` may be NULL. */
void log_start(const struct options *options, struct suppressions *suppressions, int rank,
               void (*halt)(void));

/* Later findings are dropped. */
void log_close(void);

/* For a thread that may make no MPI call, and will end the job in its own way. */
void log_never_halt(void);

/* Whether there is an error that is not suppressed. With --strict, warnings count too. */
INTERNAL _Atomic bool log_has_errors;

/* How many such errors this thread has drawn, with repeats. */
uint64_t log_own_failures(void);

/* The count of this thread's latest finding, to which a repeat may be added directly; or NULL. */
_Atomic uint64_t *log_latest_count(void);

/* Whether there is an error or a warning, even a suppressed one, that is not about the library. */
INTERNAL _Atomic bool log_has_broken_rules;

/* Whether this process or another of its host has an error. Safe in a signal handler. */
bool log_host_has_errors(void);

/* What it takes to count a report once in a summary over all ranks. */
struct tally {
    uint64_t report; /* as folding.h numbers it */
    uint32_t severity;
    uint16_t repaired;
    uint16_t suppressed;
};

/* Copies up to `capacity` tallies, and returns how many it has copied. */
size_t log_tallies(struct tally *tallies, size_t capacity);

/* Counts this process's findings into the summary. */
void log_summarise(struct summary *summary);

/* Writes the counts that have grown since they were last written. */
void log_write_counts(void);

/* Prints how often each finding that this process printed has occurred on its host. */
void log_print_counts(void);

void log_print_summary(const struct summary *summary);
