/* One run's journals, merged. Every form of report is printed from this. */
#pragma once

#include "allocate.h"
#include "common/options.h"
#include "journal/crashes.h"
#include "journal/rank_set.h"
#include "profile/profile.h"
#include "report/suppressions.h"
#include "report/text.h"

#include <jansson.h>
#include <uthash.h>

/* From best to worst. */
enum coverage {
    COVERAGE_COMPLETE,
    COVERAGE_UNFINISHED, /* checked for as long as it ran, but not through MPI_Finalize */
    COVERAGE_UNCHECKED,
};

/* One reason why some ranks of a job were not checked to their end. */
struct gap {
    char *reason;
    struct rank_set ranks;
};

enum { GAPS_KEPT = 4 };

struct job {
    char *id;
    char *program; /* NULL until a journal names it */
    char *mpi;     /* NULL until a journal names it */
    int size;
    enum check_level checks; /* the lowest that ran */
    unsigned fixups;         /* those that every rank had */
    bool is_spawned;
    bool is_alone; /* one process that no launcher started */
    struct rank_set journals;
    json_t *last_epochs; /* as an entry's `epochs`, of the ranks that a deadlock ended */
    enum coverage coverage;
    struct gap gaps[GAPS_KEPT];
    UT_hash_handle hh;
};

/* All occurrences of one fingerprint. */
struct entry {
    uint64_t fingerprint;
    struct finding finding; /* the occurrence shown; its sites and stacks are ours */
    json_t *record;         /* holds the finding's strings */
    const struct job *job;  /* of the occurrence shown */
    int rank;               /* of the occurrence shown */
    json_t *windows; /* an array of the names of all its windows; "" for none, null for unknown */
    json_t *tests;   /* an array of the names of the first tests that it came from, or NULL */
    json_t *epochs;  /* an array of a few ranks' `epochs` records, or NULL */
    const char *suppressed_by; /* the line of the suppression file, if that was read here */
    struct byte_range bytes;   /* what `finding` points to */
    uint64_t count;
    struct rank_set ranks;
    /* Set by results_present. */
    uint64_t report;      /* as folding.h numbers it */
    struct entry *folded; /* the next of those that are reported with it, and are in no table */
    char *tests_text;     /* what `finding` points to */
    char *label;          /* of its site in the report that it is folded into */
    /* Within a journal the highest count holds; between journals they add up. */
    size_t last_journal;
    uint64_t last_journal_count;
    UT_hash_handle hh;
};

/* What one process was waiting for when it was last seen. */
struct wait {
    struct site *sites;
    size_t site_count;
    json_t *record; /* holds their strings */
    const struct job *job;
    struct wait *next;
};

struct results {
    struct job *jobs;
    struct job *partial_job; /* the latest whose ranks could not agree on its id, or NULL */
    struct entry *entries;
    struct wait *waits; /* by job and rank */
    struct wait *last_wait;
    struct crash_entry *crashes;
    size_t journals;
    enum check_level required;               /* of every process, whatever that process asked for */
    enum check_level asked;                  /* the highest that any process asked for */
    const struct suppressions *suppressions; /* if a file was applied here */
    char *obstacle;   /* a program of the run that the preload could not follow, or NULL */
    size_t launchers; /* that started a job under `run` */
    size_t unanswered_launches;  /* processes that `exec` started and that left no journal */
    size_t unanswered_launchers; /* of the runs that are read to their end */
    size_t empty_runs;
    char *wrappers;          /* the --wrappers of the first job that had any, or NULL */
    size_t children_spawned; /* as their parents tell */
    size_t children_heard;   /* spawned processes that left a journal */
    size_t spawned_jobs;
    struct coverage_note races;
    char *why_unsampled;
    uint64_t served_windows;
    struct profile *profile; /* or NULL */
    /* Set by results_conclude. */
    enum check_level checks;
    enum coverage coverage;
    char *incomplete; /* why, or NULL */
};

/* Finds the job, or adds it. */
struct job *results_job(struct results *results, const char *id);

/* Whether such a process may be one of a job's that has no journal yet. `job` may be NULL. */
bool job_misses(const struct job *job, const char *program, int size, int rank);

/* Counts a process of `job` that says it was spawned. */
void results_add_child(struct results *results, struct job *job);

void job_add_gap(struct job *job, int rank, enum coverage coverage, const char *reason);

/* Adds an occurrence from the journal being read, and takes over its sites and stacks. */
void results_add_finding(struct results *results, const struct job *job, int rank,
                         const struct finding *finding, json_t *record);

/* Whether that occurrence would be the one shown, and so needs its sites. */
bool results_would_show(const struct results *results, const struct finding *finding, int rank);

/* False if the journal being read has not described that finding. */
bool results_add_count(struct results *results, uint64_t fingerprint, uint64_t count);

/* Blames the record's `ranks`. False if no journal has described that finding. */
bool results_add_blame(struct results *results, uint64_t fingerprint, const json_t *record);

/* Each takes a record of its name. False if no journal has described that finding. */
bool results_add_window(struct results *results, uint64_t fingerprint, json_t *record);
bool results_add_test(struct results *results, uint64_t fingerprint, json_t *record);
bool results_add_epochs(struct results *results, uint64_t fingerprint, json_t *record);

/* False once a finding has as many as a report draws. */
bool results_want_epochs(const struct results *results, uint64_t fingerprint);

void job_add_last_epochs(struct job *job, json_t *record);

/* Takes over the sites and their stacks. */
void results_add_wait(struct results *results, struct wait wait);

/* Counts `other` into the entry, and takes it out of the table. */
void results_fold(struct results *results, struct entry *entry, struct entry *other);

/* Orders jobs by their start, and findings by severity and then by place. */
void results_sort(struct results *results);

void results_free(struct results *results);
