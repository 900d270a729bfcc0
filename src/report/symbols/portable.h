/* A call site in a form that another process can make sense of. */
#pragma once

#include "report/finding.h"
#include "report/symbols/callsite.h"

/* All zeros is no site. A Python place has its file for a module, and its line for an offset. */
struct portable_site {
    uint32_t module; /* a hash of the module's path and size */
    uint32_t stack;  /* its id in stack_table.h, or 0 if only the place is known */
    uint64_t offset;
    int32_t rank; /* in MPI_COMM_WORLD */
    uint32_t thread;
    uint16_t call;
    bool is_python;
    char module_name[29]; /* for a reader that has not loaded the module */
};

struct portable_site portable_site_of(struct callsite site, int rank);

/* One of a site's places, as this process knows it. */
struct known_place {
    const void *address; /* NULL if the process has no such module */
    struct frame frame;  /* what can be said without an address */
};

/* The site's places, innermost first, which may point into it. Returns how many, at least one. */
size_t portable_site_places(const struct portable_site *site, struct known_place places[MAX_STACK]);

/* As portable_site_places, for a stack's id alone. Returns 0 if the stack is not known. */
size_t shared_stack_places(uint32_t id, struct known_place places[MAX_STACK]);

static inline bool portable_site_exists(const struct portable_site *site) {
    return site->offset != 0 && (site->call < CALL_COUNT || call_is_access(site->call));
}
