/* The start and the end of MPI. */
#include "checker/arguments/dynamic.h"
#include "checker/deadlock/thread_scan.h"
#include "checker/epochs/epochs.h"
#include "checker/epochs/threads.h"
#include "checker/lifetime/lifetime.h"
#include "checker/matching/matching.h"
#include "checker/races/races.h"
#include "fixups/library/faults.h"
#include "lifecycle/exit_policy.h"
#include "os/own_stack.h"
#include "os/stderr.h"
#include "report/coverage.h"
#include "report/log.h"
#include "report/unchecked.h"
#include "state/thread_level.h"
#include "state/types/predefined.h"
#include "transport/handshake/handshake.h"
#include "transport/handshake/presence.h"
#include "transport/hidden_window.h"
#include "wrappers/startups.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>
#include <string.h>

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

/* After MPI_Init, since a launcher may not notice a rank that exits before it. */
static void read_options(void) {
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

static void tell_of_differences(uint32_t differing) {
    say("warning: the ranks' settings differ in%s%s%s%s. Each keeps its own, but the shared fixup "
        "is used only if every rank has it on.",
        differing >> LEVEL_SHIFT ? " RMAGUARD_CHECKS" : "",
        differing & FIXUPS_ALL ? " RMAGUARD_FIXUPS" : "",
        differing & ENFORCE_BIT ? " RMAGUARD_ENFORCE" : "",
        differing & HALT_BIT ? " RMAGUARD_HALT" : "");
}

static void tell_of_absence(int rank) {
    enum publication publication = presence_publication();
    if (publication == PUBLICATION_FAILED)
        say("warning: rank %d could not tell the launcher that it runs rmaguard. Shared windows "
            "are left to the library.",
            job.rank);
    else if (publication == PUBLISHED)
        say("warning: rank %d does not run rmaguard. Did the launcher pass LD_PRELOAD on? Shared "
            "windows are left to the library.",
            rank);
}

static struct journal_id meet_other_ranks(void) {
    enum check_level level = races_level_possible(job.options.checks);
    struct handshake_result outcome =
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
        tell_of_differences(outcome.settings_of_all ^ outcome.settings_of_any);
    if (outcome.absent_rank >= 0)
        tell_of_absence(outcome.absent_rank);

    char mpi[96];
    library_describe(mpi, sizeof mpi);
    journal_open(&job.options,
                 &(struct journal_header){outcome.job, job.rank, job.size, mpi, level});
    log_start(&job.options, &job.suppressions, job.rank, halt_at_first_error);
    if (!outcome.all_present)
        coverage_gap(presence_publication() != NO_STORE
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
    return outcome.job;
}

static void check_left_open(void *window, void *unused) {
    (void)unused;
    check_stack_frames(window, job.finalize_call);
    if (check_closed(window, job.finalize_call))
        note_leaked_window(window);
}

/* A later callback may still use the window, when job.everyone is gone. */
static void leave_to_itself(void *record, void *unused) {
    (void)unused;
    struct window *window = record;
    dynamic_close(window, true);
    window->sync = NULL;
}

static void end_job(void *unused) {
    (void)unused;
    if (job.finalize_call.address && job.has_windows) {
        check_finalizing_thread(job.finalize_call);
        handle_map_visit(&live_windows, check_left_open, NULL);
        check_leftover_requests();
    }
    matching_end(job.finalize_call);
    races_end();
    regions_remove_all();
    handle_map_visit(&live_windows, leave_to_itself, NULL);
    hidden_windows_end();
    summarise_at_finalize();
    if (job.everyone != MPI_COMM_NULL)
        free_token_comm(&job.everyone);
}

/* MPI_Finalize deletes MPI_COMM_SELF's attributes before anything else, newest first, and MPICH
 * then MPI_COMM_WORLD's. Ours is the last to go, so this runs after the program's own clean-up,
 * which may close epochs and free windows. */
static int before_finalize(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    run_on_ample_stack(end_job, NULL);
    return MPI_SUCCESS;
}

static int copy_no_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy,
                             int *copied) {
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

static enum thread_level provided_level(void) {
    int level = MPI_THREAD_SINGLE;
    library.Query_thread(&level);
    if (level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED)
        return level == MPI_THREAD_SINGLE ? LEVEL_SINGLE : LEVEL_FUNNELED;
    return level == MPI_THREAD_SERIALIZED ? LEVEL_SERIALIZED : LEVEL_MULTIPLE;
}

static void start_job(void *unused) {
    (void)unused;
    thread_scan_after_init();
    callers_start(provided_level());
    job.thread_multiple = callers.level == LEVEL_MULTIPLE;
    library.Comm_rank(MPI_COMM_WORLD, &job.rank);
    library.Comm_size(MPI_COMM_WORLD, &job.size);
    read_options();
    bool has_missed_windows = !unchecked_withdraw();
    matching_start(meet_other_ranks().text);
    if (has_missed_windows)
        coverage_gap("it made a window of a session before MPI_Init");
    note_parent_job();
    regions_start(job.cross_checks ? node_state_regions(host.own_node_rank) : NULL);
    predefined_learn();
    library.Comm_dup(MPI_COMM_SELF, &job.self);
    library.Comm_set_errhandler(job.self, MPI_ERRORS_RETURN);
    library_faults_find();

    int key = MPI_KEYVAL_INVALID;
    library.Comm_create_keyval(copy_no_attribute, before_finalize, &key, NULL);
    library.Comm_set_attr(library_is_open_mpi() ? MPI_COMM_SELF : MPI_COMM_WORLD, key, NULL);
    library.Comm_free_keyval(&key);
    exit_policy_start();
    races_start();
    job.active = true;
}

/* Returns what after_init needs. */
static bool before_init(enum call call, const void *caller) {
    callsite_meet(call, caller); /* mpi4py is followed from here on */
    thread_scan_before_init();
    return presence_begin();
}

/* MPICH's collective calls take 128 KiB of stack, which its own start and end do not need. */
static int after_init(bool has_begun, int error) {
    presence_end(has_begun);
    if (error == MPI_SUCCESS && !job.active)
        run_on_ample_stack(start_job, NULL);
    return error;
}

int wrap_Init(int *argc, char ***argv) {
    bool has_begun = before_init(CALL_Init, __builtin_return_address(0));
    return after_init(has_begun, next_layer.Init(argc, argv));
}

/* MPICH accepts NULL for `provided`, and programs rely on it. */
int wrap_Init_thread(int *argc, char ***argv, int required, int *provided) {
    int ignored = 0;
    bool has_begun = before_init(CALL_Init_thread, __builtin_return_address(0));
    return after_init(has_begun,
                      next_layer.Init_thread(argc, argv, required, provided ? provided : &ignored));
}

int wrap_Finalize(void) {
    job.finalize_call = CALLSITE(CALL_Finalize);
    int error = next_layer.Finalize();
    if (error == MPI_SUCCESS && job.active) {
        job.is_finalized = true;
        callers_trust_nobody();
    }
    return error;
}

int wrap_Abort(MPI_Comm comm, int status) {
    return next_layer.Abort(comm, status_at_abort(status));
}
