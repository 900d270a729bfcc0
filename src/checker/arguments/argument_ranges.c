#include "checker/arguments/argument_ranges.h"

#include <stdlib.h>

/* One maximum gives both ends, since the complement reverses the order. */
static struct range both_ends(int64_t value) {
    return (struct range){~value, value};
}

static bool varies(struct range range) {
    return range.least != range.most;
}

bool arguments_exchange(MPI_Comm comm, const struct creation_arguments *own,
                        struct argument_ranges *ranges, struct extent **table) {
    enum { RANGES = sizeof *ranges / sizeof(struct range) };
    int ranks = 0;
    library.Comm_size(comm, &ranks);
    *table = malloc((size_t)ranks * sizeof **table);
    union {
        struct argument_ranges ranges;
        struct range each_range[RANGES];
    } all = {{both_ends(own->extent.size), both_ends(own->extent.unit),
              both_ends(own->extent.base_remainder), both_ends(own->extent.no_locks),
              both_ends(own->same_size), both_ends(own->same_unit), both_ends(own->granularity),
              both_ends(own->lists_regions), both_ends(*table != NULL)}};
    /* The reduction fails if a rank has died, which a fault-tolerant program survives. */
    int error = library.Allreduce(MPI_IN_PLACE, &all, 2 * RANGES, MPI_INT64_T, MPI_MAX, comm);
    for (int i = 0; i < RANGES; i++)
        all.each_range[i].least = ~all.each_range[i].least;
    *ranges = all.ranges;

    bool are_alike = !varies(ranges->size) && !varies(ranges->unit) &&
                     !varies(ranges->base_remainder) && !varies(ranges->no_locks);
    bool has_table = !error && !are_alike && ranges->has_memory.least &&
                     library.Allgather(&own->extent, sizeof own->extent, MPI_BYTE, *table,
                                       sizeof own->extent, MPI_BYTE, comm) == MPI_SUCCESS;
    if (!has_table) {
        free(*table);
        *table = NULL;
    }
    return has_table || (are_alike && !error);
}
