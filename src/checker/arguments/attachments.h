/* The rules on dynamic windows: attaches, detaches, and operations that miss the regions. */
#pragma once

#include "state/operands.h"
#include "state/regions.h"
#include "state/window.h"

/* Returns whether the window is of the flavour that the call needs. */
bool check_flavor(struct window *window, struct callsite call, bool needs_dynamic);

void check_attach(struct window *window, struct callsite call, uintptr_t base, int64_t size);
void check_detach(struct window *window, struct callsite call, uintptr_t base);

struct coverage {
    enum { COVERED, COVERED_BY_NEIGHBOURS, NOT_COVERED } verdict;
    uint64_t first; /* the run of bytes that the verdict is about */
    uint64_t end;
};

/* Whether a target's regions cover the layout. If the table may change, the answer needs
 * regions_were_stable. */
struct coverage coverage_of(const struct region_table *table, uint64_t window,
                            const struct piece *layout);

/* For an operation whose addresses do not fit 64 bits. */
void report_unaddressable(const struct operands *operands);

/* `table` is a copy with only this window's regions, and is needed only if NOT_COVERED. */
void report_coverage(const struct operands *operands, struct coverage coverage,
                     const struct region_table *table);
