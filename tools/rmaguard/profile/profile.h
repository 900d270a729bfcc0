/* The profiles of all ranks, merged. */
#pragma once

#include "allocate.h"
#include "common/profile_fields.h"
#include "report/finding.h"

#include <jansson.h>
#include <utarray.h>
#include <uthash.h>

struct rank_time {
    int rank;
    uint64_t ns;
};

struct profile_cause {
    enum wait_cause kind;
    int rank;                       /* negative if it is not known */
    uint64_t fingerprint;           /* of that rank's call, or 0 */
    const struct profile_row *call; /* set by profile_present, or NULL */
    uint64_t ns;
};

/* What the journals say of one call stack on the windows of one call stack. Or, in a report, of all
 * those that look alike: of one call site, or of one window. */
struct profile_row {
    uint64_t fingerprint;
    uint64_t window_fingerprint;
    json_t *record; /* holds the site's strings; a report's row has neither of its own */
    struct site *site;
    uint64_t counts[PROFILE_COUNTS];
    uint64_t ns;
    UT_array times;  /* of struct rank_time; in a report's row one for each rank, the least first */
    UT_array causes; /* of struct profile_cause; in a report's row the longest first */
    /* In a journals' row: the report's rows that it is a part of. */
    struct profile_row *shown_site;
    struct profile_row *shown_window;
    /* For a window. */
    struct profile_row *same_windows; /* as other ranks made them at another place, or NULL */
    const char *name;
    double windows; /* each rank's creation counts as a share of one */
    int ranks;
    bool is_served;
    bool could_be_served;
    UT_hash_handle hh;
};

struct traffic {
    int origin;
    int target;
    uint64_t bytes;
};

struct advice {
    const char *id;
    const struct profile_row *site;
    const struct profile_row *window;
    uint64_t ns;
    char *message;
    char *hint;
};

/* The row that made a window. The key is a hash of its id and its job's. */
struct first_window {
    uint64_t id;
    struct profile_row *creation;
    UT_hash_handle hh;
};

struct profile {
    size_t ranks;    /* that have written one */
    int job_size;    /* the largest */
    uint64_t run_ns; /* summed over them, as all times are */
    char *library;
    struct profile_row *rows;
    struct first_window *first_windows;
    UT_array traffic;
    /* Set by profile_present. Each is sorted, the costliest first. */
    uint64_t rma_ns;
    struct profile_row *sites;
    struct profile_row *windows;
    UT_array advice;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare a variable */
#define FOR_EACH_IN(type, each, array)                                                             \
    for (type *each = (type *)(void *)(array)->d;                                                  \
         (each) && (each) < (type *)(void *)(array)->d + utarray_len(array); (each)++)

#define FOR_EACH_ROW(row, table) for (struct profile_row *row = (table); row; row = row->hh.next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These two take a journal's records. `*profile` is made by the first. False for a senseless one.
 */
bool profile_add_rank(struct profile **profile, int rank, int job_size, const char *library,
                      const json_t *record);
bool profile_add_row(struct profile *profile, const char *job, int rank, json_t *record);

/* Whether a record with that fingerprint can do without its sites. */
bool profile_has_row(const struct profile *profile, uint64_t fingerprint);

/* Merges the rows that have one place and one caller, or with `keeps_stacks` one whole stack. */
void profile_present(struct profile *profile, const char *wrappers, bool keeps_stacks);

/* The first frame outside the site's function, or NULL. */
const struct frame *profile_caller_of(const struct site *site);

uint64_t row_window_count(const struct profile_row *row);

uint64_t row_waiting_ns(const struct profile_row *row, enum wait_cause kind);

void profile_free(struct profile *profile);
