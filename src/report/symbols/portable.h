/* A call site in a form that another process can make sense of. */
#pragma once

#include "report/finding.h"
#include "report/symbols/callsite.h"

/* All zeros is no site. A Python place has its file for a module, and its line for an offset. */
struct portable_site {
    uint64_t module; /* a hash of the module's path and size */
    uint64_t offset;
    int32_t rank; /* in MPI_COMM_WORLD */
    uint32_t thread;
    uint16_t call;
    bool is_python;
    char module_name[29]; /* for a reader that has not loaded the module */
};

struct portable_site portable_site_of(struct callsite site, int rank);

/* The site's address in this process, or NULL if that has no such module. */
const void *portable_site_address(const struct portable_site *site);

/* What can be said of a site that has no address here. The frame points into `site`. */
struct frame portable_site_frame(const struct portable_site *site);

static inline bool portable_site_exists(const struct portable_site *site) {
    return site->offset != 0 && (site->call < CALL_COUNT || call_is_access(site->call));
}
