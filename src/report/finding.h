/* A finding as plain data: what the library prints and journals, and the command reads back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITIES };

extern const char *const severity_names[SEVERITIES];

struct frame {
    const char *file;     /* NULL where the binary does not tell */
    unsigned line;        /* 0 where the binary does not tell */
    int function_line;    /* tells overloads apart; 0 if it is not known, as in a journal */
    const char *function; /* NULL where the binary does not tell */
    const char *module;
    uint64_t offset;
    const char *directory; /* what `file` is relative to; NULL if it is absolute or nothing tells */
    const char *build_id;  /* the module's, in hex, for a frame with no line; or NULL */
    const char *source;    /* the text of the line, or NULL */
};

struct site {
    const char *role;  /* "call" or "access" for the fault itself, which comes first */
    const char *label; /* how the text introduces it: `window "halo" created` */
    const char *call;  /* NULL for a load or store */
    int rank;
    bool lacks_callers; /* they were not recorded */
    bool is_cause;      /* of a race: to mend this access is enough */
    long thread;        /* the kernel's id; 0 where threads are beside the point */
    struct frame place;
    const char *detail;        /* what the call does or waits for, or NULL */
    const struct frame *stack; /* from `place` outwards; may be empty */
    size_t depth;
    size_t wrappers;          /* so many frames lie before `stack`, and only passed the call on */
    const char *completed_by; /* in a race, the call that ended the access, or NULL */
    struct frame completion;  /* where that was */
};

/* What an operation touches, beside what its target's window has. */
struct byte_range {
    int64_t first;
    int64_t end;
    int64_t window_size;
    int target;
};

struct finding {
    const char *rule;
    enum severity severity;
    bool repaired;
    bool suppressed;
    bool is_pair; /* the first two sites are set against each other, and either may come first */
    uint64_t
        fingerprint; /* equal for one rule and set of call sites with their callers, on any rank */
    uint64_t places; /* the same without the callers; 0 in a journal that does not tell */
    uint64_t cause;  /* equal for findings that one change mends; 0 if that is not known */
    const char *tests; /* that it came from, as text; or NULL */
    size_t folded;     /* how many other findings this one is reported for */
    const char *message;
    const char *hint;
    const char *window;             /* its name; "" if it has none, NULL if that was not kept */
    const struct byte_range *bytes; /* or NULL */
    const struct site *sites;
    size_t site_count;
    const int *ranks; /* to blame; if there are none, the one that reports */
    size_t rank_count;
};

/* One synchronisation call in the time before a finding. */
struct epoch_call {
    const char *call;
    uint32_t window;
    const char *window_name; /* or NULL */
    int target;              /* negative unless it is a lock's or an unlock's */
    struct frame place;
};

struct thread_timeline {
    long thread;
    const struct epoch_call *calls;
    size_t count;
};

/* How many of the first sites tell a finding from others by their callers. */
static inline size_t finding_sides(const struct finding *finding) {
    return finding->site_count < 2 ? finding->site_count : 1U + finding->is_pair;
}

static inline bool finding_lacks_callers(const struct finding *finding) {
    size_t sides = finding_sides(finding);
    return sides > 0 &&
           (finding->sites[0].lacks_callers || finding->sites[sides - 1].lacks_callers);
}

static inline bool finding_fails(const struct finding *finding, bool is_strict) {
    return !finding->suppressed &&
           finding->severity >= (is_strict ? SEVERITY_WARNING : SEVERITY_ERROR);
}
