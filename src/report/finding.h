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
    const char *function; /* NULL where the binary does not tell */
    const char *module;
    uint64_t offset;
    const char *directory; /* what `file` is relative to; NULL if it is absolute or nothing tells */
    const char *build_id;  /* the module's, in hex, for a frame with no line; or NULL */
};

struct site {
    const char *role;  /* "call" or "access" for the fault itself, which comes first */
    const char *label; /* how the text introduces it: `window "halo" created` */
    const char *call;  /* NULL for a load or store */
    int rank;
    long thread; /* the kernel's id; 0 where threads are beside the point */
    struct frame place;
    const char *source;        /* the text of that line, or NULL */
    const char *detail;        /* what the call does or waits for, or NULL */
    const struct frame *stack; /* from `place` outwards; empty for an earlier call */
    size_t depth;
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
    uint64_t fingerprint; /* equal for one rule and set of call sites, on any rank */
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

static inline bool finding_fails(const struct finding *finding, bool is_strict) {
    return !finding->suppressed &&
           finding->severity >= (is_strict ? SEVERITY_WARNING : SEVERITY_ERROR);
}
