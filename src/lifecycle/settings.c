#include "lifecycle/settings.h"

#include "checker/races/races.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "os/stderr.h"
#include "report/coverage.h"
#include "report/log.h"
#include "transport/handshake/handshake.h"

#include <stdlib.h>

/* A level sets the bits of the levels below it too, so that AND gives the lowest. */
enum {
    ENFORCE_BIT = 1 << FIXUP_KINDS,
    HALT_BIT = ENFORCE_BIT << 1,
    THREADS_BIT = HALT_BIT << 1,
    LEVEL_SHIFT = FIXUP_KINDS + 3
};

static uint32_t settings_as_bits(const struct options *options, enum check_level level) {
    return options->fixups | (options->enforce ? ENFORCE_BIT : 0) | (options->halt ? HALT_BIT : 0) |
           ((1U << level) - 1) << LEVEL_SHIFT;
}

void settings_read(void) {
    struct option_error error;
    job.options = options_default();
    if (!options_read_environment(&job.options, &error) ||
        !options_validate(&job.options, &error) ||
        !suppressions_read(&job.suppressions, job.options.suppressions, &error)) {
        say("%s", error.text);
        flush_and_abort(STATUS_USAGE);
    }
    if (job.rank == 0 && !getenv(RUN_VARIABLE))
        options_warn_of_unknown_variables();
}

static void warn_of_differences(uint32_t differing) {
    say("warning: the ranks' settings differ in%s%s%s%s. Each keeps its own, but the shared fixup "
        "is used only if every rank has it on.",
        differing >> LEVEL_SHIFT ? " RMAGUARD_CHECKS" : "",
        differing & FIXUPS_ALL ? " RMAGUARD_FIXUPS" : "",
        differing & ENFORCE_BIT ? " RMAGUARD_ENFORCE" : "",
        differing & HALT_BIT ? " RMAGUARD_HALT" : "");
}

static void warn_of_absence(int rank, enum publication publication) {
    if (publication == PUBLICATION_FAILED)
        say("warning: rank %d could not tell the launcher that it runs rmaguard. Shared windows "
            "are left to the library.",
            job.rank);
    else if (publication == PUBLISHED)
        say("warning: rank %d does not run rmaguard. Did the launcher pass LD_PRELOAD on? Shared "
            "windows are left to the library.",
            rank);
}

const char *settings_exchange(void) {
    static struct handshake_result outcome;
    enum check_level level = races_level_possible(job.options.checks);
    outcome =
        handshake(settings_as_bits(&job.options, level) | (job.thread_multiple ? THREADS_BIT : 0));
    job.common_fixups = outcome.settings_of_all & FIXUPS_ALL;
    job.any_enforces = outcome.settings_of_any & ENFORCE_BIT;
    job.lowest_checks =
        (enum check_level)__builtin_popcount(outcome.settings_of_all >> LEVEL_SHIFT);
    job.any_thread_multiple = outcome.settings_of_any & THREADS_BIT;
    job.settings_differ =
        (outcome.settings_of_all ^ outcome.settings_of_any) & ~(uint32_t)THREADS_BIT;
    job.everyone = MPI_COMM_NULL;
    if (outcome.all_present) {
        library.Comm_dup(MPI_COMM_WORLD, &job.everyone);
        library.Comm_set_errhandler(job.everyone, MPI_ERRORS_RETURN);
    }
    if (job.rank == 0 && job.settings_differ)
        warn_of_differences(outcome.settings_of_all ^ outcome.settings_of_any);
    if (outcome.absent_rank >= 0)
        warn_of_absence(outcome.absent_rank, outcome.publication);

    char mpi[96];
    library_describe(mpi, sizeof mpi);
    journal_open(&job.options,
                 &(struct journal_header){outcome.job, job.rank, job.size, mpi, level});
    log_start(&job.options, &job.suppressions, job.rank, halt_at_first_error);
    if (!outcome.all_present)
        coverage_gap(outcome.publication != NO_STORE
                         ? "some ranks of the job do not run rmaguard"
                         : "ranks are not compared, since the launcher cannot tell whether all run "
                           "rmaguard: if they do, give --all-ranks or RMAGUARD_ALL_RANKS=1");
    if (level < job.options.checks)
        coverage_gap(job.why_no_feed
                         ? job.why_no_feed
                         : "memory is not checked, since no code that reports its loads and "
                           "stores has started: compile it with -fsanitize=thread, and link "
                           "it with this version's -lrmaguard-tsan");
    else if (level == CHECKS_MEMORY && job.lowest_checks < level)
        coverage_gap("memory is not checked, since not every rank can");
    return outcome.job.text;
}
