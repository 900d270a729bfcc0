/* The probes as the user sees them. Their code is in tools/rmaguard/doctor/probes. */
#pragma once

#include <stdbool.h>

enum probe_trait {
    NOT_PROMISED = 1, /* by the standard, so a failure is only a warning */
    ALONE = 2,     /* it needs a job of its own; the others share one, since launches can be slow */
    ERRONEOUS = 4, /* so how its job ends is not held against the library */
};

struct probe_spec {
    const char *name;
    unsigned traits;
    const char *remedy;
};

/* The first and the last always run. The last has no job: it judges how all the others ended. */
enum { PROBE_COUNT = 14, PROBE_STARTUP = 0, PROBE_FINALIZE = PROBE_COUNT - 1 };
extern const struct probe_spec probe_specs[PROBE_COUNT];

/* `list` is the value of --probes, or NULL for all. On wrong use says why and returns false. */
bool catalogue_choose(const char *list, bool chosen[PROBE_COUNT]);
