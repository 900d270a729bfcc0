#include "checker/races/core/assumptions.h"

#include "report/log.h"
#include "report/raw_finding.h"

uint64_t assumption_count;

static COLD _Atomic uint64_t *report(enum assumption assumption, struct callsite place) {
    static const char *const texts[] = {
#define X(name, text) text,
        ASSUMPTIONS(X)
#undef X
    };
    report_finding(
        &(struct raw_finding){RULE_ORDER_ASSUMED, .call = place,
                              .is_access = call_is_access(place.call),
                              .cross_rank = place.address ? NULL : &(struct cross_rank_finding){0}},
        "order is assumed, since %s", texts[assumption]);
    return log_latest_count();
}

void note_assumption_at(enum assumption assumption, struct callsite place) {
    enum { CACHE_BITS = 8 };
    static struct counted_place {
        const void *address;
        _Atomic uint64_t *count;
    } cache[1 << CACHE_BITS];
    struct counted_place *cached = &cache[hash_slot((uintptr_t)place.address, CACHE_BITS)];
    assumption_count++;
    if (cached->count && cached->address == place.address)
        store_relaxed(*cached->count, load_relaxed(*cached->count) + 1);
    else
        *cached = (struct counted_place){place.address, report(assumption, place)};
}

void note_assumption(enum assumption assumption) {
    struct callsite place = {0};
    if (observed_call_number)
        place = callsite_from((enum call)(observed_call_number - 1), __builtin_return_address(0),
                              __builtin_dwarf_cfa(), NULL);
    note_assumption_at(assumption, place);
}
