/* A finding as a rule reports it, with addresses in place of names. */
#pragma once

#include "report/rules.h"
#include "report/symbols/portable.h"

/* An earlier call that has a part in a finding. */
struct related_call {
    const char *role;
    const char *what; /* "epoch opened" reads as "epoch opened by MPI_Win_lock on rank ..." */
    struct callsite site;
};

enum { MAX_RELATED = 2 };

/* A call of any rank's, in a finding that concerns several. */
struct related_location {
    const char *role;
    const char *what; /* what goes before the call's name, such as "lock taken by"; or NULL */
    struct portable_site site;
    char detail[320];
    bool names_thread;
    bool is_cause; /* findings with one such location are reported as one */
    enum call completed_by;
    uint32_t completed_at; /* an id in stack_table.h, or 0 if the site has no completion */
};

enum { MAX_LOCATIONS = 32 };

struct cross_rank_finding {
    const struct related_location *locations; /* those with no site are left out */
    size_t location_count;
    size_t telling_locations; /* the first few, which tell this finding from others of its rule */
    const struct portable_site *window_created;
    const int *ranks; /* to blame, in place of the one that reports */
    size_t rank_count;
};

/* A case that does not have its rule's severity. */
enum grading { AS_RULED, AS_NOTE, AS_WARNING, AS_ERROR };

struct raw_finding {
    enum rule rule;
    bool repaired;
    enum grading grading;
    struct callsite call; /* the one in progress */
    bool is_access;       /* `call` is a load or store */
    bool has_one_cause;   /* all such findings of the rule are reported as one */
    const struct cross_rank_finding *cross_rank; /* replaces `call`, `related`, `window_created` */
    struct related_call related[MAX_RELATED];
    const char *window_name;
    uint64_t window_id;
    const struct byte_range *bytes;
    struct callsite window_created;
    const char *hint;              /* in place of the rule's own */
    const char *hint_for_one_line; /* in place of that, if the first two sites are on one line */
};

/* Puts the finding on record before it returns. A repeat is only counted, without a lock. */
void report_finding(const struct raw_finding *raw, const char *format, ...) PRINTF(2, 3);
