#include "lifecycle/exit_policy.h"

#include "checker/crash/handler.h"
#include "checker/races/threads/hooks.h"
#include "mpi/job.h"
#include "os/hydra.h"
#include "os/imports.h"
#include "os/stderr.h"
#include "report/coverage.h"
#include "report/journal.h"
#include "report/log.h"
#include "report/unchecked.h"
#include "transport/host_memory.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic bool summarised;
static bool finalized;
static int status_of_job; /* what enforcing makes of the whole job, or 0 */
static bool defers_to_first_host;

/* A launcher kills the job when one rank exits with a failure. So that no rank's output is cut
 * off, ranks that are to fail wait at their exit for the others on their host. */
static struct host_memory memory;
static _Atomic pid_t *running; /* each rank's process id, until it reaches its exit */
static int host_rank;
static int host_size;

/* Collective over job.everyone. Returns whether this rank may be on rank 0's host. */
static bool exit_barrier_form(void) {
    MPI_Comm host;
    if (library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL,
                                &host) != MPI_SUCCESS)
        return true;
    library.Comm_rank(host, &host_rank);
    library.Comm_size(host, &host_size);
    size_t size = (size_t)host_size * sizeof *running;
    struct host_memory_request request = {size, .own_size = size};
    if (host_memory_map(&memory, host, &request) == 0) {
        running = (_Atomic pid_t *)(void *)memory.base;
        running[host_rank] = getpid();
    }
    int lowest = job.rank;
    library.Allreduce(&job.rank, &lowest, 1, MPI_INT, MPI_MIN, host);
    library.Comm_free(&host);
    return lowest == 0;
}

/* Returns once every rank of this host has called it or is gone. Makes no MPI call. */
static void exit_barrier_wait(void) {
    if (!running)
        return;
    running[host_rank] = 0;
    for (int rank = 0; rank < host_size; rank++)
        for (pid_t pid = running[rank]; pid && kill(pid, 0) == 0; pid = running[rank])
            poll(NULL, 0, 2);
}

bool enforces_itself(void) {
    return job.options.enforce && !journal_is_collected();
}

static struct summary empty_summary(void) {
    return (struct summary){.ranks = 1,
                            .asked = job.options.checks,
                            .ran = job.lowest_checks,
                            .why_unsampled = why_unsampled,
                            .served_windows = served_windows,
                            .notes_shown = job.options.verbose};
}

static void summarise_alone(const char *why) {
    log_write_counts();
    log_print_counts();
    if (atomic_exchange(&summarised, true) || journal_is_collected())
        return;
    struct summary summary = empty_summary();
    summary.incomplete = why;
    log_summarise(&summary);
    log_print_summary(&summary);
}

static int enforced_status(bool errors, bool gap) {
    if (errors)
        return job.options.error_exitcode;
    return gap || job.lowest_checks < job.options.checks ? STATUS_UNCHECKED : 0;
}

/* A fixed size, so that no rank can fail to take part for want of memory. */
enum { MAX_TALLIES = 4096 };

static int by_report(const void *a, const void *b) {
    uint64_t first = ((const struct tally *)a)->report;
    uint64_t second = ((const struct tally *)b)->report;
    return (first > second) - (first < second);
}

static size_t keep_distinct(struct tally *tallies, size_t count) {
    qsort(tallies, count, sizeof *tallies, by_report);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MAX_TALLIES; i++)
        if (kept == 0 || tallies[i].report != tallies[kept - 1].report)
            tallies[kept++] = tallies[i];
        else
            tallies[kept - 1].suppressed &= tallies[i].suppressed;
    return kept;
}

/* Counts every rank's findings into rank 0's `summary`; one that many ranks share counts once. They
 * go up a binary tree, so that no rank ever holds more than the distinct findings twice over. */
static void merge_tallies(struct summary *summary) {
    static struct tally tallies[2 * MAX_TALLIES];
    const int most_bytes = MAX_TALLIES * sizeof *tallies;
    size_t count = log_tallies(tallies, MAX_TALLIES);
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
    reduce_at_end(MPI_IN_PLACE, used, sizeof used, MPI_BYTE, MPI_BOR, job.everyone);
    for (size_t i = 0; i < accepted->count; i++)
        accepted->entries[i].is_used = i >= sizeof used || used[i];
}

static void summarise_together(void) {
    enum { ERRORS = 1, GAP = 2, COLLECTED = 4, UNCOLLECTED = 8, SUPPRESSIONS = 16, SERVED = 32 };
    struct summary summary = empty_summary();
    summary.ranks = (unsigned long)job.size;
    log_write_counts();
    int own = (log_has_errors ? ERRORS : 0) | (coverage_first_gap() ? GAP : 0) |
              (journal_is_collected() ? COLLECTED : UNCOLLECTED) |
              (job.suppressions.count ? SUPPRESSIONS : 0) | (served_windows ? SERVED : 0);
    int any = 0;
    bool is_whole =
        own_call_succeeded(reduce_at_end(&own, &any, 1, MPI_INT, MPI_BOR, job.everyone));
    if (!is_whole) /* a rank has died */
        any = own | GAP;
    log_print_counts(); /* Every rank has now added its own. */
    if (is_whole && any & SUPPRESSIONS && any & UNCOLLECTED)
        merge_used_suppressions();
    summary.races = coverage_of_races;
    if (is_whole && job.lowest_checks >= CHECKS_RACES)
        reduce_at_end(MPI_IN_PLACE, &summary.races, sizeof summary.races / sizeof(uint64_t),
                      MPI_UINT64_T, MPI_SUM, job.everyone);
    if (is_whole && any & SERVED)
        reduce_at_end(&(uint64_t){served_as_first_rank}, &summary.served_windows, 1, MPI_UINT64_T,
                      MPI_SUM, job.everyone);
    /* Even if the reduction has failed: after a death its outcome may differ between ranks. */
    merge_tallies(&summary);
    if (any & GAP)
        summary.incomplete = "not every rank was fully checked";
    summarised = true;
    if (job.rank == 0 && !journal_is_collected()) {
        if (is_whole)
            suppressions_tell_unused(&job.suppressions);
        log_print_summary(&summary);
    }

    status_of_job = enforced_status(any & ERRORS, any & GAP);
    /* Every rank must decide alike, whatever its own settings. */
    bool may_fail = any & (ERRORS | GAP) || job.settings_differ;
    if (is_whole && job.any_enforces && any & UNCOLLECTED && may_fail)
        defers_to_first_host = !exit_barrier_form() && !(any & COLLECTED) && !job.settings_differ;
}

/* The status that enforcing gives this rank, or 0 if it keeps its own. Safe in a signal handler. */
static int status_on_leaving(int status) {
    int enforced =
        enforced_status(finalized ? log_has_errors : log_host_has_errors(),
                        coverage_first_gap() || (!finalized && (unsigned char)status == 0));
    if (enforced != job.options.error_exitcode && status_of_job)
        enforced = status_of_job;
    exit_barrier_wait();
    /* Ranks on other hosts cannot wait for rank 0, whose failure is enough to fail the job. */
    if (!enforced || !enforces_itself() || defers_to_first_host)
        return 0;
    if (!finalized)
        hydra_abort(enforced);
    return enforced;
}

int status_at_exit(int status) {
    if (!job.active)
        return unchecked_exit_status(status);
    races_abandon();
    summarise_alone("this rank exited without MPI_Finalize");
    if (job.any_enforces)
        flush_program_output();
    int enforced = status_on_leaving(status);
    return enforced ? enforced : unchecked_exit_status(status);
}

/* The ways out that run no exit handler. */
#define HOOKS(X) X(_exit) X(_Exit) X(quick_exit)
enum { HOOKS(HOOK_ID) HOOK_COUNT };
static struct redirection hooks[HOOK_COUNT];
static pid_t own_process;

#define HOOK(name)                                                                                 \
    static void hook_##name(int status) {                                                          \
        int enforced = getpid() == own_process ? status_on_leaving(status) : 0;                    \
        TYPED_ORIGINAL(name)(enforced ? enforced : status);                                        \
    }
HOOKS(HOOK)

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY)};

void exit_policy_start(void) {
    hydra_find();
    crashes_start(enforces_itself());
    if (!enforces_itself())
        return;
    own_process = getpid();
    imports_find_originals(hooks, HOOK_COUNT);
    imports_redirect(hooks, HOOK_COUNT, NULL);
}

void summarise_at_finalize(void) {
    if (job.everyone != MPI_COMM_NULL)
        summarise_together();
    else
        summarise_alone(coverage_first_gap());
    journal_end();
    finalized = true;
    if (enforces_itself()) /* for the objects that have been loaded since */
        imports_redirect(hooks, HOOK_COUNT, NULL);
}

int status_at_abort(int status) {
    if (!job.active)
        return status;
    summarise_alone("this rank aborted the job");
    /* Other hosts' errors are not known here, so an abort may never look like success. */
    int enforced =
        enforced_status(log_host_has_errors(), coverage_first_gap() || (unsigned char)status == 0);
    return enforced && enforces_itself() ? enforced : status;
}

void flush_and_abort(int status) {
    flush_program_output();
    job_abort(status);
}

void summarise_before_watchdog_exit(const char *why) {
    flush_program_output();
    log_write_counts();
    if (why)
        summarise_alone(why);
}

void halt_at_first_error(void) {
    summarise_alone("halted at the first error");
    flush_and_abort(job.options.error_exitcode);
}
