#include "checker/arguments/creation_exchange.h"

#include "checker/arguments/argument_ranges.h"
#include "checker/arguments/creation.h"
#include "checker/arguments/dynamic.h"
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
           own_regions == node_state_regions(host.own_node_rank);
}

static void compare_arguments(struct window *window, MPI_Comm comm,
                              const struct creation_arguments *own) {
    struct extents *extents = &window->extents;
    struct argument_ranges ranges;
    struct extent *table = NULL;
    extents->are_known = arguments_exchange(comm, own, &ranges, &table);
    check_argument_ranges(window->created, own, &ranges);
    extents->any_no_locks = (enum promise)ranges.no_locks.most;
    if (table) {
        extents->of_ranks = table;
        extents->rank_mask = ~0U;
    } else if (extents->are_known) {
        extents->common = own->extent;
    } else {
        coverage_gap("the ranks of a window could not exchange its bounds");
    }
    if (window->flavor != FLAVOR_DYNAMIC)
        return;
    dynamic_open(window, comm, ranges.lists_regions.least);
    if (!window->lists_regions) {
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
    window->needs_care = window->flavor == FLAVOR_DYNAMIC || extents->any_no_locks;
}
