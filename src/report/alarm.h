/* How a rule says that it was broken. */
#pragma once

#include "report/callsite.h"
#include "report/rules.h"

/* An earlier call that has a part in a finding. */
struct mention {
    const char *role;
    const char *what; /* "epoch opened" reads as "epoch opened by MPI_Win_lock on rank ..." */
    struct callsite site;
};

enum { MAX_MENTIONS = 2 };

struct alarm {
    enum rule rule;
    bool repaired;
    bool as_note;                /* where a fixup makes the call an extension, not a fault */
    struct callsite call;        /* the one in progress */
    const struct access *access; /* if the fault is no call; `call` is then its first frame */
    struct mention mentions[MAX_MENTIONS];
    const char *window_name;
    struct callsite window_created;
    const char *hint; /* in place of the rule's own */
};

/* Puts the finding on record before it returns. A repeat is only counted, without a lock. */
void alarm_raise(const struct alarm *alarm, const char *format, ...) PRINTF(2, 3);
