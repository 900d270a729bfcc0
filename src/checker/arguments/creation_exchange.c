#include "checker/arguments/creation_exchange.h"

#include "checker/arguments/argument_ranges.h"
#include "checker/arguments/creation.h"
#include "mpi/info_keys.h"
#include "report/coverage.h"
#include "state/types/datatype.h"

#include <stdlib.h>

/* With it every displacement is routine. */
static const struct extent unknown_extent = {.size = INT64_MAX, .unit = 0, .last_plain = INT64_MAX};

static bool list_regions(const struct birth *birth) {
    return birth->flavor == FLAVOR_DYNAMIC &&
           regions_add((struct region){PROGRESS_MARK, .window = birth->id}) && birth->ledger &&
           own_regions == board_regions(host.own_seat);
}

static void open_regions(const struct birth *birth, const struct spread *spread,
                         struct guarded *window) {
    window->lists_regions =
        spread->lists_regions.least &&
        (!birth->ledger->spans_hosts || directory_open(&window->directory, birth->comm));
    if (window->lists_regions)
        return;
    window->model.extents.common.size = unknown_extent.size;
    coverage_gap("the regions of a dynamic window are not compared between ranks");
}

static void compare_terms(const struct birth *birth, const struct terms *own,
                          struct guarded *window) {
    struct extents *extents = &window->model.extents;
    struct spread spread;
    struct extent *table = NULL;
    extents->are_known = terms_exchange(birth->comm, own, &spread, &table);
    check_terms(birth->call, own, &spread);
    extents->any_no_locks = (enum promise)spread.no_locks.most;
    if (table) {
        extents->of_ranks = table;
        extents->rank_mask = ~0U;
    } else if (extents->are_known) {
        extents->common = own->extent;
    } else {
        coverage_gap("the ranks of a window could not exchange its bounds");
    }
    if (birth->flavor == FLAVOR_DYNAMIC)
        open_regions(birth, &spread, window);
}

void settle(const struct birth *birth, MPI_Win win, struct guarded *window) {
    struct extents *extents = &window->model.extents;
    extents->common = unknown_extent;
    extents->of_ranks = &extents->common;
    if (birth->members && job.lowest_checks > CHECKS_OFF) {
        struct terms own = {
            .extent = {birth->size, birth->unit,
                       birth->unit > 0 ? (uint64_t)(HARMLESS_BYTES / birth->unit) : 0,
                       .lead = (int32_t)((uintptr_t)birth->base % LEAD_MODULUS)},
            .lists_regions = list_regions(birth)};
        hints_read_terms(birth->info, win, &own);
        extents->own_no_locks = (uint8_t)own.extent.no_locks;
        compare_terms(birth, &own, window);
    }
    window->model.needs_care = birth->flavor == FLAVOR_DYNAMIC || extents->any_no_locks;
}
