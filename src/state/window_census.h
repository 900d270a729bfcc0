/* The live windows, counted by the place that made them. */
#pragma once

#include "state/window.h"

enum { CENSUS_PLACES = 32 };

/* All zeros is empty. With more places than it has room for, the rarest give way, and a count may
 * be too low. */
struct window_census {
    struct census_entry {
        struct callsite created;
        size_t count;
        const void *handle_at;
        size_t overwritten;   /* how many had their handle stored where the one before had */
    } entries[CENSUS_PLACES]; /* the most frequent first */
};

/* A visitor for live_windows. Allocates nothing. */
void window_census_add(void *window, void *census);
