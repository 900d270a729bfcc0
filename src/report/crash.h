/* A crash as plain data: what a rank prints and journals, and the command reads back. It is no
 * finding, since nobody is known to be at fault. */
#pragma once

#include "report/finding.h"

enum crash_location { IN_PROGRAM, IN_LIBRARY, IN_RMAGUARD, IN_UNKNOWN_CODE, CRASH_LOCATIONS };

/* What was known of the rules at the time of the crash. */
enum prior_record { RULES_KEPT, RULES_BROKEN, RULES_UNCHECKED, PRIOR_RECORDS };

extern const char *const crash_location_names[CRASH_LOCATIONS];
extern const char *const prior_record_names[PRIOR_RECORDS];

struct crash {
    const char *signal;
    bool has_address;
    uint64_t address;
    bool is_fatal; /* or else a handler of the program's had it next */
    enum crash_location location;
    const char *component; /* the innermost module that is not the C library, or NULL */
    const char *call;      /* the MPI call in progress, or NULL */
    enum prior_record rules;
    const char *message;
    const char *hint;
    /* The "signal" with its stack first; docs/library-faults.md lists the others. */
    const struct site *sites;
    size_t site_count;
};
