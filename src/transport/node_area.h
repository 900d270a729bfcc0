/* One module's share of the node segment, the memory that the ranks of a host have in common. The
 * module that owns an area sets its sizes and alone knows what is in it. It starts as zeros. */
#pragma once

#include <stddef.h>

/* Each part is aligned to this, so that no two share a cache line. */
enum { NODE_AREA_ALIGNMENT = 128 };

struct node_area {
    size_t host_size; /* of the one part for the whole host */
    size_t rank_size; /* of the part for each rank */
    /* Of the address space for each rank. Call pages_reserve before the first write to a page. */
    size_t sparse_size;
    size_t host_sparse_size; /* as sparse_size, once for the whole host */

    /* Set by node_segment_create. */
    void *of_host;
    void *of_own_rank;
    char *of_ranks;
    char *sparse;
    void *host_sparse;
    size_t rank_stride;
    size_t sparse_stride;
};

static inline void *node_area_of_rank(const struct node_area *area, int node_rank) {
    return area->of_ranks + (size_t)node_rank * area->rank_stride;
}

static inline void *node_area_sparse(const struct node_area *area, int node_rank) {
    return area->sparse + (size_t)node_rank * area->sparse_stride;
}
