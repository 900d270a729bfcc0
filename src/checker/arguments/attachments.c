#include "checker/arguments/attachments.h"

#include "checker/wording.h"

#include <inttypes.h>
#include <stdio.h>

bool check_flavor(struct window *window, struct callsite call, bool needs_dynamic) {
    if ((window->flavor == FLAVOR_DYNAMIC) == needs_dynamic)
        return true;
    report_finding(WINDOW_FINDING(window, RULE_WRONG_FLAVOR, call), "%s on a window from %s",
                   call_name(call.call), call_name(window->created.call));
    return false;
}

#define ATTACHED_BY(region) .related = {{"region", "region attached", (region).given}}

void check_attach(struct window *window, struct callsite call, uintptr_t base, int64_t size) {
    struct region other;
    if (size > 0 && regions_find_overlap(window->key, base, base + (uint64_t)size, &other))
        report_finding(WINDOW_FINDING(window, RULE_ATTACH_OVERLAP, call, ATTACHED_BY(other)),
                       "MPI_Win_attach of %#" PRIxPTR "..%#" PRIx64 " overlaps the region %#" PRIx64
                       "..%#" PRIx64,
                       base, base + (uint64_t)size - 1, other.first, other.end - 1);
}

void check_detach(struct window *window, struct callsite call, uintptr_t base) {
    struct region region;
    if (regions_find(window->key, base, &region) ||
        !regions_find(window->key, PROGRESS_MARK, &region))
        return;
    if (regions_find_overlap(window->key, base, base + 1, &region))
        report_finding(WINDOW_FINDING(window, RULE_DETACH_UNKNOWN, call, ATTACHED_BY(region)),
                       "MPI_Win_detach of %#" PRIxPTR ", which is %" PRIu64
                       " bytes into the region at %#" PRIx64,
                       base, base - region.first, region.first);
    else
        report_finding(WINDOW_FINDING(window, RULE_DETACH_UNKNOWN, call),
                       "MPI_Win_detach of %#" PRIxPTR ", which is not attached", base);
}

struct search {
    const struct region_table *table;
    uint64_t window;
    struct coverage coverage;
};

static bool search_run(void *context, int64_t first, int64_t end) {
    struct search *search = context;
    for (uint64_t at = (uint64_t)first; at < (uint64_t)end;) {
        const struct region *region = region_holding(search->table, search->window, at, SIZE_MAX);
        if (!region || at > (uint64_t)first)
            search->coverage = (struct coverage){region ? COVERED_BY_NEIGHBOURS : NOT_COVERED,
                                                 (uint64_t)first, (uint64_t)end};
        if (!region || region->end <= at)
            return false;
        at = region->end;
    }
    return true;
}

struct coverage coverage_of(const struct region_table *table, uint64_t window,
                            const struct piece *layout) {
    int64_t first = 0;
    int64_t end = 0;
    /* A target that could not list all its regions has recorded a gap itself. */
    if (!regions_are_all_listed(table, window))
        return (struct coverage){.verdict = COVERED};
    piece_bounds(layout, &first, &end);
    if (first < 0)
        return (struct coverage){NOT_COVERED, (uint64_t)first, (uint64_t)end};
    struct search search = {.table = table, .window = window};
    const struct region *region = region_holding(table, window, (uint64_t)first, SIZE_MAX);
    if (!region || region->end < (uint64_t)end)
        piece_walk(layout, search_run, &search);
    return search.coverage;
}

void report_unaddressable(const struct operands *operands) {
    report_finding(OPERATION_FINDING(operands, RULE_DYNAMIC_UNATTACHED),
                   "%s reaches addresses of rank %d that overflow 64 bits (displacement %#" PRIx64
                   ")",
                   operands->name, operands->target, operands->displacement);
}

struct listing {
    char text[320];
};

/* Lists the regions nearest to the address. */
static struct listing list_regions(const struct region_table *table, uint64_t address) {
    enum { SHOWN = 4 };
    struct listing listing = {"nothing"};
    size_t count = regions_up_to(table, PROGRESS_MARK - 1);
    size_t end = regions_up_to(table, address) + SHOWN / 2;
    end = end < SHOWN ? SHOWN : end;
    end = end > count ? count : end;
    size_t start = end > SHOWN ? end - SHOWN : 0;
    int length = 0;
    for (size_t i = start; i < end; i++)
        length +=
            snprintf(listing.text + length, sizeof listing.text - (size_t)length,
                     "%s%#" PRIx64 " (%" PRIu64 " bytes)", length ? ", " : "",
                     table->regions[i].first, table->regions[i].end - table->regions[i].first);
    if (count > SHOWN)
        snprintf(listing.text + length, sizeof listing.text - (size_t)length, " and %zu more",
                 count - SHOWN);
    return listing;
}

static bool is_truncated_address(const struct region_table *table, int64_t displacement) {
    if (displacement < INT32_MIN || displacement > UINT32_MAX)
        return false;
    for (size_t i = 0; i < regions_up_to(table, PROGRESS_MARK - 1); i++) {
        const struct region *region = &table->regions[i];
        uint64_t size = region->end - region->first;
        if (region->first > UINT32_MAX && size < (1 << 28) &&
            (uint32_t)((uint64_t)displacement - region->first) < size)
            return true;
    }
    return false;
}

void report_coverage(const struct operands *operands, struct coverage coverage,
                     const struct region_table *table) {
    const char *verb = operands->sends ? "writes" : "reads";
    if (coverage.verdict == COVERED_BY_NEIGHBOURS)
        report_finding(OPERATION_FINDING(operands, RULE_DYNAMIC_SPANS_REGIONS),
                       "%s %s addresses %#" PRIx64 "..%#" PRIx64
                       ", which rank %d has attached as separate regions",
                       operands->name, verb, coverage.first, coverage.end - 1, operands->target);
    if (coverage.verdict != NOT_COVERED)
        return;
    struct raw_finding *raw = OPERATION_FINDING(operands, RULE_DYNAMIC_UNATTACHED);
    if (is_truncated_address(table, operands->displacement))
        raw->hint =
            callsite_is_in_fortran(operands->call)
                ? "on a dynamic window a displacement is an address, and this looks like one cut "
                  "to a default "
                  "INTEGER: keep it in an INTEGER(KIND=MPI_ADDRESS_KIND), and send it as MPI_AINT"
                : "on a dynamic window a displacement is an address, and this looks like one "
                  "cut to 32 bits: keep and send it as an MPI_Aint";
    report_finding(raw,
                   "%s %s addresses 0x%" PRIx64 "..0x%" PRIx64
                   " of a dynamic window, where rank %d has attached %s",
                   operands->name, verb, coverage.first, coverage.end - 1, operands->target,
                   list_regions(table, coverage.first).text);
}
