/* The regions of dynamic windows. */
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

/* The table is a target's. If it may change, the answer needs regions_were_stable. */
struct coverage coverage_of(const struct region_table *table, uint64_t window,
                            const struct piece *layout);

/* The bytes do not fit 64 bits. */
void report_unaddressable(struct window *window, struct callsite call,
                          const struct operands *operands);

/* Here the table is a copy that holds only this window's, and needed only if NOT_COVERED. */
void report_coverage(struct window *window, struct callsite call, const struct operands *operands,
                     struct coverage coverage, const struct region_table *table);
