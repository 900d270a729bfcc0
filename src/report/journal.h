/* Each process's record of its findings. docs/journal.md gives the format. */
#pragma once

#include "common/options.h"
#include "report/finding.h"

#include <stdio.h>

#define JOURNAL_FORMAT 1
#define JOURNAL_SUFFIX ".jsonl"
#define JOURNAL_WAITING_SUFFIX ".waiting"
#define JOURNAL_RUN_PREFIX "run-"
#define JOURNAL_TEMPORARY_PREFIX ".rmaguard-" /* of the folder of a `run` without --out */
#define JOURNAL_INNER_FOLDER "inner"
#define JOURNAL_TESTS_FOLDER "tests"
#define JOURNAL_LAUNCH_PREFIX "launch-"
#define JOURNAL_LAUNCHER_PREFIX "launcher-"

/* Renamed to the second by a process that cannot make a file, as when a quota is reached. */
#define JOURNAL_SPARE_MARK "spare"
#define JOURNAL_USED_SPARE_MARK JOURNAL_LAUNCHER_PREFIX "spare"

/* Names a run or a job. Later ones sort after earlier ones. */
struct journal_id {
    char text[32];
};

struct journal_header {
    struct journal_id job;
    int rank;
    int ranks;
    const char *mpi;
    enum check_level ran;
    bool is_partial; /* the job's other ranks may have other ids for it */
};

struct journal_id journal_new_id(void);

/* Does nothing unless options->out is set. If the journal cannot be made, says why. */
void journal_open(const struct options *options, const struct journal_header *header);

/* Makes the run in that folder incomplete, unless a job arrives that has no mark. Needs no memory.
 */
void journal_use_spare_mark(const char *run_folder);

bool journal_is_open(void);

/* True while `rmaguard run` can be relied on to report for this process. */
bool journal_is_collected(void);

/* Whether the journal is open, and will still be there after the run. */
bool journal_is_kept(void);

/* False if the finding is not on file. */
bool journal_finding(const struct finding *finding);

void journal_count(uint64_t fingerprint, uint64_t count);

/* For a finding that is on file already, on a window of another name; and in another test. */
void journal_window(const struct finding *finding);
void journal_test(const struct finding *finding);

/* `fingerprint` may be NULL. */
void journal_epochs(const uint64_t *fingerprint, int rank, const struct thread_timeline *timelines,
                    size_t count);

/* Adds the ranks of a finding that is on file already. */
void journal_blame(const struct finding *finding);

/* Appends a record that is already printed. Safe in a signal handler. */
bool journal_append(const char *record, size_t length);

/* Writes the sites to a file beside the journal, in place of the last. With none, removes it. */
void journal_waiting(const struct site *sites, size_t count);

/* Records that something went unchecked. */
void journal_gap(const char *reason);

void journal_coverage(uint64_t assumed, bool is_capped);

/* Records that loads and stores are sampled, if `why_not` is NULL. */
void journal_sampling(const char *why_not);

/* A record of that kind, whose other fields `print` gives as journal_format.h does. */
void journal_write(const char *kind, void (*print)(FILE *out, const void *context),
                   const void *context);

/* Records so many further windows as served. */
void journal_served(uint64_t count);

/* Records how many processes this one has spawned; and that it was itself spawned. */
void journal_children(int count);
void journal_parent(void);

/* Removes the journal, so that another can be opened. */
void journal_discard(void);

void journal_end(void);
