#include "checker/arguments/creation_exchange.h"

#include "checker/arguments/creation.h"
#include "checker/arguments/directory.h"
#include "mpi/info_keys.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "state/regions.h"
#include "state/types/datatype.h"
#include "transport/host.h"

#include <stdlib.h>

/* Every displacement is inside this. */
static const struct extent unknown_extent = {
    .size = INT64_MAX, .unit = 0, .max_safe_displacement = INT64_MAX};

static void read_info_keys(MPI_Info info, MPI_Win win, struct creation_arguments *arguments) {
    static const char granularity[] = "mpi_accumulate_granularity";
    arguments->extent.no_locks = (int32_t)promise_of(info, win, "no_locks");
    arguments->same_size = promise_of(info, win, "same_size");
    arguments->same_unit = promise_of(info, win, "same_disp_unit");
    arguments->granularity = strtoll(hint_of(info, granularity).text, NULL, 10);
    arguments->has_granularity = promise_since(info, win, granularity, 4, 1);
}

static bool list_regions(const struct window *window) {
    return window->flavor == FLAVOR_DYNAMIC &&
           regions_add((struct region){PROGRESS_MARK, .window = window->id}) && window->sync &&
           own_regions == regions_of_node_rank(host.own_node_rank);
}

/* One maximum gives both ends, since the complement reverses the order. */
static struct range both_ends(int64_t value) {
    return (struct range){~value, value};
}

static bool varies(struct range range) {
    return range.least != range.most;
}

/* Collective. Returns an error if a rank has died, which a fault-tolerant program survives. */
static int reduce_ranges(MPI_Comm comm, const struct creation_arguments *own, bool has_memory,
                         struct argument_ranges *ranges) {
    enum { RANGES = sizeof *ranges / sizeof(struct range) };
    union {
        struct argument_ranges ranges;
        struct range each_range[RANGES];
    } all = {{both_ends(own->extent.size), both_ends(own->extent.unit),
              both_ends(own->extent.base_remainder), both_ends(own->extent.no_locks),
              both_ends(own->same_size), both_ends(own->same_unit), both_ends(own->granularity),
              both_ends(own->lists_regions), both_ends(has_memory)}};
    int error = library.Allreduce(MPI_IN_PLACE, &all, 2 * RANGES, MPI_INT64_T, MPI_MAX, comm);
    for (int i = 0; i < RANGES; i++)
        all.each_range[i].least = ~all.each_range[i].least;
    *ranges = all.ranges;
    return error;
}

/* Collective. The ranks keep a table of their extents only if those differ. */
static void compare_arguments(struct window *window, MPI_Comm comm,
                              const struct creation_arguments *own) {
    struct extents *extents = &window->extents;
    struct argument_ranges ranges;
    int ranks = 0;
    library.Comm_size(comm, &ranks);
    struct extent *table = malloc((size_t)ranks * sizeof *table);
    int error = reduce_ranges(comm, own, table != NULL, &ranges);
    bool are_alike = !varies(ranges.size) && !varies(ranges.unit) &&
                     !varies(ranges.base_remainder) && !varies(ranges.no_locks);
    bool has_table = !error && !are_alike && ranges.has_memory.least &&
                     library.Allgather(&own->extent, sizeof own->extent, MPI_BYTE, table,
                                       sizeof own->extent, MPI_BYTE, comm) == MPI_SUCCESS;
    extents->are_known = has_table || (are_alike && !error);
    check_argument_ranges(window->created, own, &ranges);
    extents->any_no_locks = (enum promise)ranges.no_locks.most;
    if (has_table) {
        extents->of_ranks = table;
        extents->rank_mask = ~0U;
    } else {
        free(table);
        extents->common = extents->are_known ? own->extent : unknown_extent;
    }
    if (!extents->are_known)
        coverage_gap("the ranks of a window could not exchange its bounds");
    if (window->flavor != FLAVOR_DYNAMIC)
        return;
    if (ranges.lists_regions.least)
        directory_open(window, comm);
    if (!window->directory) {
        extents->common.size = unknown_extent.size;
        coverage_gap("the regions of a dynamic window are not compared between ranks");
    }
}

void exchange_creation_arguments(struct window *window, const struct window_request *request) {
    struct extents *extents = &window->extents;
    extents->common = unknown_extent;
    extents->of_ranks = &extents->common;
    if (request->members && job.lowest_checks > CHECKS_OFF) {
        struct creation_arguments own = {
            .extent = {request->size, request->unit,
                       request->unit > 0 ? (uint64_t)(SAFE_BYTES / request->unit) : 0,
                       .base_remainder = (int32_t)((uintptr_t)request->base % BASE_MODULUS)},
            .lists_regions = list_regions(window)};
        read_info_keys(request->info, handle_of(window), &own);
        extents->own_no_locks = (uint8_t)own.extent.no_locks;
        compare_arguments(window, request->comm, &own);
    }
    window->needs_full_checks = window->flavor == FLAVOR_DYNAMIC || extents->any_no_locks;
}
