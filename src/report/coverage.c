#include "report/coverage.h"

#include "os/stderr.h"
#include "report/journal.h"

#include <stdatomic.h>

int reporting_rank;
static _Atomic(const char *) first_gap;
struct coverage_note coverage_of_races;
const char *why_unsampled;
_Atomic uint64_t served_windows;
_Atomic uint64_t served_as_first_rank;

void coverage_gap(const char *reason) {
    const char *none = NULL;
    if (atomic_load_explicit(&first_gap, memory_order_relaxed) ||
        !atomic_compare_exchange_strong(&first_gap, &none, reason))
        return;
    journal_gap(reason);
    if (!journal_is_collected())
        say("rank %d is not fully checked: %s", reporting_rank, reason);
}

void coverage_note_races(uint64_t assumed, bool is_capped) {
    coverage_of_races.assumed = assumed;
    coverage_of_races.capped = is_capped;
    journal_coverage(assumed, is_capped);
}

void coverage_note_sampling(const char *why_not) {
    coverage_of_races.sampled += !why_not;
    coverage_of_races.unsampled = why_not != NULL;
    why_unsampled = why_not;
    journal_sampling(why_not);
}

const char *coverage_first_gap(void) {
    return first_gap;
}

void coverage_note_served(bool is_first_rank) {
    served_windows++;
    uint64_t count = is_first_rank ? ++served_as_first_rank : 0;
    if (count && (count & (count - 1)) == 0)
        coverage_write_served();
}

void coverage_write_served(void) {
    static _Atomic uint64_t written;
    uint64_t count = served_as_first_rank;
    uint64_t before = written;
    while (before < count && !atomic_compare_exchange_weak(&written, &before, count))
        continue;
    if (before < count)
        journal_served(count - before);
}
