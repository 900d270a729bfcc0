#include "checker/arguments/creation_exchange.h"

#include "checker/arguments/argument_ranges.h"
#include "checker/arguments/creation.h"
#include "mpi/info_keys.h"
#include "report/coverage.h"
#include "state/types/datatype.h"

#include <stdlib.h>

/* With it every displacement is routine. */
static const struct extent unknown_extent = {.size = INT64_MAX, .unit = 0, .last_plain = INT64_MAX};

static bool list_regions(const struct creation *creation) {
    return creation->flavor == FLAVOR_DYNAMIC &&
           regions_add((struct region){PROGRESS_MARK, .window = creation->id}) && creation->sync &&
           own_regions == node_state_regions(host.own_node_rank);
}

static void open_regions(const struct creation *creation, const struct argument_ranges *ranges,
                         struct guarded *window) {
    window->lists_regions =
        ranges->lists_regions.least &&
        (!creation->sync->spans_hosts || directory_open(&window->directory, creation->comm));
    if (window->lists_regions)
        return;
    window->model.extents.common.size = unknown_extent.size;
    coverage_gap("the regions of a dynamic window are not compared between ranks");
}

static void compare_arguments(const struct creation *creation, const struct creation_arguments *own,
                              struct guarded *window) {
    struct extents *extents = &window->model.extents;
    struct argument_ranges ranges;
    struct extent *table = NULL;
    extents->are_known = arguments_exchange(creation->comm, own, &ranges, &table);
    check_argument_ranges(creation->call, own, &ranges);
    extents->any_no_locks = (enum promise)ranges.no_locks.most;
    if (table) {
        extents->of_ranks = table;
        extents->rank_mask = ~0U;
    } else if (extents->are_known) {
        extents->common = own->extent;
    } else {
        coverage_gap("the ranks of a window could not exchange its bounds");
    }
    if (creation->flavor == FLAVOR_DYNAMIC)
        open_regions(creation, &ranges, window);
}

void exchange_creation_arguments(const struct creation *creation, MPI_Win win,
                                 struct guarded *window) {
    struct extents *extents = &window->model.extents;
    extents->common = unknown_extent;
    extents->of_ranks = &extents->common;
    if (creation->members && job.lowest_checks > CHECKS_OFF) {
        struct creation_arguments own = {
            .extent = {creation->size, creation->unit,
                       creation->unit > 0 ? (uint64_t)(HARMLESS_BYTES / creation->unit) : 0,
                       .lead = (int32_t)((uintptr_t)creation->base % LEAD_MODULUS)},
            .lists_regions = list_regions(creation)};
        hints_read_arguments(creation->info, win, &own);
        extents->own_no_locks = (uint8_t)own.extent.no_locks;
        compare_arguments(creation, &own, window);
    }
    window->model.needs_care = creation->flavor == FLAVOR_DYNAMIC || extents->any_no_locks;
}
