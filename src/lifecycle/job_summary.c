#include "lifecycle/job_summary.h"

#include "mpi/job.h"
#include "report/coverage.h"
#include "report/journal.h"
#include "report/log.h"
#include "util/arithmetic.h"

#include <stdlib.h>

/* A fixed size, so that no rank can fail to take part for want of memory. */
enum { MAX_TALLIES = 4096 };

static int by_fingerprint(const void *a, const void *b) {
    uint64_t first = ((const struct tally *)a)->fingerprint;
    uint64_t second = ((const struct tally *)b)->fingerprint;
    return (first > second) - (first < second);
}

static size_t keep_distinct(struct tally *tallies, size_t count) {
    qsort(tallies, count, sizeof *tallies, by_fingerprint);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MAX_TALLIES; i++)
        if (kept == 0 || tallies[i].fingerprint != tallies[kept - 1].fingerprint)
            tallies[kept++] = tallies[i];
        else
            tallies[kept - 1].suppressed &= tallies[i].suppressed;
    return kept;
}

/* Merges up a binary tree, so that no rank ever holds more than the distinct findings twice over.
 */
static void merge_tallies(struct summary *summary) {
    static struct tally tallies[2 * MAX_TALLIES];
    const int most_bytes = MAX_TALLIES * sizeof *tallies;
    size_t count = smaller(log_tallies(tallies, MAX_TALLIES), MAX_TALLIES);
    for (long child = 2L * job.rank + 1; child <= 2L * job.rank + 2 && child < job.size; child++) {
        MPI_Status status;
        int bytes = 0;
        if (own_call_succeeded(library.Recv(tallies + count, most_bytes, MPI_BYTE, (int)child,
                                            TAG_TALLY, job.everyone, &status)))
            library.Get_count(&status, MPI_BYTE, &bytes);
        count = keep_distinct(tallies, count + (size_t)bytes / sizeof *tallies);
    }
    if (job.rank > 0)
        library.Send(tallies, (int)(count * sizeof *tallies), MPI_BYTE, (job.rank - 1) / 2,
                     TAG_TALLY, job.everyone);
    for (size_t i = 0; i < count; i++)
        summary_count(summary, tallies[i].severity, tallies[i].repaired, tallies[i].suppressed);
    if (count == MAX_TALLIES)
        summary->incomplete = "there were too many distinct findings to count them all";
}

/* The buffer has a fixed size, as the tallies' has. Entries past it count as used. */
static void merge_used_suppressions(void) {
    static unsigned char used[MAX_TALLIES];
    struct suppressions *accepted = &job.suppressions;
    for (size_t i = 0; i < accepted->count && i < sizeof used; i++)
        used[i] = accepted->entries[i].is_used;
    library.Allreduce(MPI_IN_PLACE, used, sizeof used, MPI_BYTE, MPI_BOR, job.everyone);
    for (size_t i = 0; i < accepted->count; i++)
        accepted->entries[i].is_used = i >= sizeof used || used[i];
}

struct job_totals job_summarise(struct summary *summary) {
    enum { ERRORS = 1, GAP = 2, COLLECTED = 4, UNCOLLECTED = 8, SUPPRESSIONS = 16 };
    int own = (log_has_errors() ? ERRORS : 0) | (coverage_first_gap() ? GAP : 0) |
              (journal_is_collected() ? COLLECTED : UNCOLLECTED) |
              (job.suppressions.count ? SUPPRESSIONS : 0);
    int any = 0;
    bool is_whole =
        own_call_succeeded(library.Allreduce(&own, &any, 1, MPI_INT, MPI_BOR, job.everyone));
    if (!is_whole)
        any = own | GAP;
    log_print_counts(); /* Every rank has now added its own. */
    if (is_whole && any & SUPPRESSIONS && any & UNCOLLECTED)
        merge_used_suppressions();
    summary->races = coverage_of_races();
    if (is_whole && job.lowest_checks >= CHECKS_RACES)
        library.Allreduce(MPI_IN_PLACE, &summary->races, 2, MPI_UINT64_T, MPI_SUM, job.everyone);
    /* Even if the reduction has failed: after a death its outcome may differ between ranks. */
    merge_tallies(summary);
    return (struct job_totals){is_whole, any & ERRORS, any & GAP, any & COLLECTED,
                               any & UNCOLLECTED};
}
