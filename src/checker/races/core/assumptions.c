#include "checker/races/core/assumptions.h"

#include "report/raw_finding.h"

uint64_t assumption_count;

void note_assumption_at(enum assumption assumption, struct callsite place) {
    static const char *const texts[] = {
#define X(name, text) text,
        ASSUMPTIONS(X)
#undef X
    };
    assumption_count++;
    report_finding(
        &(struct raw_finding){RULE_ORDER_ASSUMED, .call = place,
                              .is_access = call_is_access(place.call),
                              .cross_rank = place.address ? NULL : &(struct cross_rank_finding){0}},
        "order is assumed, since %s", texts[assumption]);
}

void note_assumption(enum assumption assumption) {
    struct callsite place = {0};
    if (observed_call_number)
        place = callsite_from((enum call)(observed_call_number - 1), __builtin_return_address(0),
                              __builtin_dwarf_cfa(), NULL);
    note_assumption_at(assumption, place);
}
