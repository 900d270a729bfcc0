/* The probes as the user sees them. Their code is in tools/probes. */
#pragma once

#include <stdbool.h>

struct probe_spec {
    const char *name;
    bool is_promised; /* by the standard; if not, a failure is only a warning */
    const char *remedy;
};

/* The first and the last always run. The last has no job: it judges how all the others ended. */
enum { PROBE_COUNT = 14, PROBE_STARTUP = 0, PROBE_FINALIZE = PROBE_COUNT - 1 };
extern const struct probe_spec probe_specs[PROBE_COUNT];

/* `list` is the value of --probes, or NULL for all. On wrong use says why and returns false. */
bool catalogue_choose(const char *list, bool chosen[PROBE_COUNT]);
