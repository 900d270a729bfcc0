#include "fixups/window/layout.h"

#include "util/arithmetic.h"

bool lay_out(struct layout *layout, const struct segment_request *requests, int ranks,
             int own_host) {
    size_t *totals = layout->offsets + ranks; /* indexed by each host's lowest rank */
    *layout = (struct layout){.offsets = layout->offsets, .noncontig = true};
    for (int rank = 0; rank < ranks; rank++) {
        /* A rank that did not allow gaps may rely on there being none. */
        layout->noncontig &= requests[rank].noncontig != 0;
        layout->alignment = larger(layout->alignment, requests[rank].alignment);
        layout->cache_line = larger(layout->cache_line, requests[rank].cache_line);
        layout->hosts += requests[rank].host == rank;
        totals[rank] = 0;
    }
    for (int rank = 0; rank < ranks; rank++) {
        size_t *total = &totals[requests[rank].host];
        layout->offsets[rank] = layout->noncontig ? round_up(*total, layout->alignment) : *total;
        *total = layout->offsets[rank] + (size_t)requests[rank].size;
        if (*total > PTRDIFF_MAX / 2)
            return false;
    }
    layout->data_size = totals[own_host];
    return true;
}
