/* Where each rank's segment lies in its host's block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What each rank tells all others. */
struct segment_request {
    int64_t size;
    int64_t unit;
    uint32_t alignment; /* of a segment that may lie apart: a page, or more if asked for */
    uint32_t cache_line;
    int host; /* the lowest rank there */
    int noncontig;
    /* Only the first rank gives these. */
    int64_t small_block; /* for the control block */
    uint64_t room;       /* in /dev/shm, if that matters */
};

struct layout {
    size_t *offsets;  /* of every rank's segment, from the start of its own host's data */
    size_t data_size; /* on this host */
    size_t alignment;
    size_t cache_line;
    bool noncontig;
    int hosts;
};

/* Every rank gets the same answer. `offsets` has room for 2 * ranks. False if it is too large. */
bool lay_out(struct layout *layout, const struct segment_request *requests, int ranks,
             int own_host);
