#include "report/folding.h"

#include "util/hash.h"
#include "util/uthash_config.h"

#include <stdlib.h>

/* Of the findings with the same places, or of those with one cause. */
struct fold_count {
    uint64_t key;
    size_t findings;
    size_t reports;
    uint64_t report; /* of the first finding that has its callers */
    UT_hash_handle hh;
};

static struct fold_count *find(const struct folding *folding, uint64_t key) {
    struct fold_count *count = NULL;
    HASH_FIND(hh, folding->counts, &key, sizeof key, count);
    return count;
}

/* NULL if there is no memory. */
static struct fold_count *find_or_add(struct folding *folding, uint64_t key) {
    struct fold_count *count = find(folding, key);
    if (count || !(count = calloc(1, sizeof *count)))
        return count;
    count->key = key;
    HASH_ADD(hh, folding->counts, key, sizeof key, count);
    if (HASH_WAS_ADDED(count))
        return count;
    free(count);
    return NULL;
}

uint64_t folding_report_of(struct folding *folding, const struct finding *finding) {
    struct fold_count *alike = finding->places ? find_or_add(folding, finding->places) : NULL;
    if (alike)
        alike->findings++;
    if (!alike || finding->suppressed)
        return finding->fingerprint;
    /* Findings of several rules may have one cause, and a warning must not stand for an error. */
    struct fold_count *cause =
        finding->cause ? find_or_add(folding, hash_mix(finding->cause,
                                                       finding->severity * 2U + finding->repaired))
                       : NULL;
    if (cause && cause->report)
        return cause->report;
    const bool lacks_callers = finding_lacks_callers(finding);
    if (lacks_callers && alike->report)
        return alike->report;
    uint64_t report = cause ? cause->key : finding->fingerprint;
    if (++alike->reports >= REPORTS_PER_PLACES)
        report = ~finding->places;
    if (cause)
        cause->report = report;
    if (!alike->report && !lacks_callers)
        alike->report = report;
    return report;
}

size_t folding_count_at(const struct folding *folding, uint64_t places) {
    const struct fold_count *count = find(folding, places);
    return count ? count->findings : 0;
}

void folding_free(struct folding *folding) {
    struct fold_count *next = folding->counts;
    HASH_CLEAR(hh, folding->counts);
    for (struct fold_count *count = next; count; count = next) {
        next = count->hh.next;
        free(count);
    }
}
