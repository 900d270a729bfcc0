#include "lifecycle/lifecycle.h"

#include "checker/arguments/directory.h"
#include "checker/arguments/operation.h"
#include "checker/deadlock/node_state.h"
#include "checker/deadlock/thread_scan.h"
#include "checker/deadlock/watchdog.h"
#include "checker/epochs/epochs.h"
#include "checker/epochs/threads.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/release_hooks.h"
#include "checker/matching/matching.h"
#include "checker/profile/profile.h"
#include "checker/races/races.h"
#include "fixups/library/faults.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "os/imports.h"
#include "os/modules.h"
#include "os/own_stack.h"
#include "os/stderr.h"
#include "report/coverage.h"
#include "report/journal.h"
#include "report/log.h"
#include "report/node_findings.h"
#include "report/severities.h"
#include "report/symbols/stack_table.h"
#include "report/unchecked.h"
#include "state/comm_naming.h"
#include "state/requests.h"
#include "state/thread_level.h"
#include "state/traffic.h"
#include "state/types/predefined.h"
#include "transport/handshake/handshake.h"
#include "transport/hidden_window.h"
#include "transport/host_memory.h"
#include "transport/node_segment.h"

#include <stdlib.h>

static void check_left_open(void *window, void *unused) {
    (void)unused;
    check_stack_frames(window, job.finalize_call);
    if (check_closed(window, job.finalize_call))
        note_leaked_window(window);
}

/* A later callback may still use the window, when job.everyone is gone. */
static void detach_window(void *record, void *unused) {
    (void)unused;
    struct window *window = record;
    directory_close(window, true);
    window->sync = NULL;
}

/* The watchdog outlasts the wait for the other ranks, which may be part of a deadlock. */
static void end_cross_checks(struct callsite finalize) {
    matching_end(finalize);
    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0],
                     (struct wait_dependency){.kind = DEPENDENCY_FINALIZE, .call = CALL_Finalize});
    finalize.call = CALL_Finalize;
    enter_at(IN_DEPENDENCIES, finalize, 0, 1);
    control_channel_settle();
    activity_leave(activity, 0);
    watchdog_stop();
    job.cross_checks = false;
}

static void end_job(void *unused) {
    (void)unused;
    profile_end();
    if (job.finalize_call.address && job.has_windows) {
        check_finalizing_thread(job.finalize_call);
        handle_map_visit(&live_windows, check_left_open, NULL);
        check_leftover_requests();
    }
    if (job.cross_checks)
        end_cross_checks(job.finalize_call);
    races_end();
    regions_remove_all();
    handle_map_visit(&live_windows, detach_window, NULL);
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

/* A level sets the bits of the levels below it too, so that AND gives the lowest. */
enum {
    ENFORCE_BIT = 1 << FIXUP_KINDS,
    HALT_BIT = ENFORCE_BIT << 1,
    THREADS_BIT = HALT_BIT << 1,
    PROFILE_BIT = THREADS_BIT << 1,
    LEVEL_SHIFT = FIXUP_KINDS + 4
};

static uint32_t settings_as_bits(const struct options *options, enum check_level level) {
    return options->fixups | (options->enforce ? ENFORCE_BIT : 0) | (options->halt ? HALT_BIT : 0) |
           (options->profile ? PROFILE_BIT : 0) | ((1U << level) - 1) << LEVEL_SHIFT;
}

/* Ends the job if the settings are invalid. Called after MPI_Init, since a launcher may not notice
 * a rank that exits before it. */
static void settings_read(void) {
    struct option_error error;
    job.options = options_default();
    if (!options_read_environment(&job.options, &error) ||
        !options_validate(&job.options, &error) ||
        !severities_read(&chosen_severities, job.options.severity, &error) ||
        !suppressions_read(&job.suppressions, job.options.suppressions, &error)) {
        say("%s", error.text);
        flush_and_abort(STATUS_USAGE);
    }
    if (job.rank == 0 && !getenv(RUN_VARIABLE))
        options_warn_of_unknown_variables();
    const char *out = getenv(OUT_VARIABLE);
    if (job.rank == 0 && out && *out && strcmp(out, job.options.out) != 0)
        say("warning: " OUT_VARIABLE " has no effect inside rmaguard run; give --out to run");
}

static void warn_of_differences(uint32_t differing) {
    say("warning: the ranks' settings differ in%s%s%s%s%s. Each keeps its own, but a window is "
        "served only if every rank has its fixup on.",
        differing >> LEVEL_SHIFT ? " RMAGUARD_CHECKS" : "",
        differing & FIXUPS_ALL ? " RMAGUARD_FIXUPS" : "",
        differing & ENFORCE_BIT ? " RMAGUARD_ENFORCE" : "",
        differing & HALT_BIT ? " RMAGUARD_HALT" : "",
        differing & PROFILE_BIT ? " RMAGUARD_PROFILE" : "");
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

/* Makes the handshake, fills in what `job` says of all ranks, and opens the journal and the log. */
static struct journal_id settings_exchange(void) {
    enum check_level level = races_level_possible(job.options.checks);
    struct handshake_result outcome =
        handshake(settings_as_bits(&job.options, level) | (job.thread_multiple ? THREADS_BIT : 0));
    job.common_fixups = outcome.settings_of_all & FIXUPS_ALL;
    job.all_profile = outcome.settings_of_all & PROFILE_BIT;
    job.any_enforces = outcome.settings_of_any & ENFORCE_BIT;
    job.lowest_checks =
        (enum check_level)__builtin_popcount(outcome.settings_of_all >> LEVEL_SHIFT);
    if (job.options.checks > CHECKS_OFF)
        calls_with_stacks = job.lowest_checks >= CHECKS_RACES ? ALL_CALLS : FIRST_CALLS;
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

    journal_open(&job.options,
                 &(struct journal_header){outcome.job, job.rank, job.size, library_name(), level,
                                          !outcome.all_present});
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
    return outcome.job;
}

static enum thread_level provided_level(void) {
    int level = MPI_THREAD_SINGLE;
    library.Query_thread(&level);
    if (level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED)
        return level == MPI_THREAD_SINGLE ? LEVEL_SINGLE : LEVEL_FUNNELED;
    return level == MPI_THREAD_SERIALIZED ? LEVEL_SERIALIZED : LEVEL_MULTIPLE;
}

/* Collective over job.everyone. */
static void start_cross_checks(const char *job_id) {
    struct node_area findings_area = {.host_size = sizeof(struct node_findings)};
    struct node_area stacks_area = {.host_sparse_size =
                                        job.lowest_checks >= CHECKS_RACES ? 16 << 20 : 1 << 20};
    struct node_area *const areas[] = {&findings_area,     &stacks_area,  &doorbell_area,
                                       &small_blocks_area, &regions_area, &exposure_area,
                                       &watchdog_area,     NULL};
    /* All members of a communicator must agree on whether its messages are counted. */
    if (!traffic_start(job.size, job.thread_multiple))
        job_out_of_memory();
    name_first_comms();
    job.cross_checks = job.lowest_checks > CHECKS_OFF && node_segment_create(areas);
    if (!job.cross_checks) {
        if (job.options.checks > CHECKS_OFF)
            coverage_gap(job.lowest_checks > CHECKS_OFF
                             ? "there was no memory to compare epochs between ranks"
                             : "epochs are not compared between ranks, since some have checks off");
        return;
    }
    node_findings = findings_area.of_host;
    stack_table_open(stacks_area.host_sparse, stacks_area.host_sparse_size);
    control_channel_start();
    matching_start();
    directories_start();
    own_activity();
    struct watchdog_config config = {.ranks = job.size,
                                     .requests = {sizeof(MPI_Request), (uintptr_t)MPI_REQUEST_NULL},
                                     .options = &job.options,
                                     .any_enforces = job.any_enforces,
                                     .forget_caller = forget_caller,
                                     .library = library_name(),
                                     .job_id = job_id,
                                     .before_exit = summarise_before_watchdog_exit};
    if (!watchdog_start(&config))
        coverage_gap("no thread could be started to watch for deadlocks");
}

static void note_parent_job(void) {
    MPI_Comm parents = MPI_COMM_NULL;
    library.Comm_get_parent(&parents);
    if (parents == MPI_COMM_NULL)
        return;
    if (journal_is_collected())
        journal_parent();
    else if (job.rank == 0)
        coverage_gap("it was spawned, and only rmaguard run reports it together with its parent");
}

static void start_job(void *unused) {
    (void)unused;
    thread_scan_after_init();
    callers_start(provided_level());
    job.thread_multiple = callers.level == LEVEL_MULTIPLE;
    library.Comm_rank(MPI_COMM_WORLD, &job.rank);
    library.Comm_size(MPI_COMM_WORLD, &job.size);
    settings_read();
    bool has_missed_windows = !unchecked_withdraw();
    struct journal_id job_id = settings_exchange();
    if (job.everyone != MPI_COMM_NULL)
        start_cross_checks(job_id.text);
    if (has_missed_windows)
        coverage_gap("it made a window of a session before MPI_Init");
    note_parent_job();
    regions_start(job.cross_checks ? regions_of_node_rank(host.own_node_rank) : NULL);
    library.Comm_dup(MPI_COMM_SELF, &job.self);
    library.Comm_set_errhandler(job.self, MPI_ERRORS_RETURN);
    common_requests.handle = library_common_request(job.self);
    common_requests.are_concurrent = job.thread_multiple;
    predefined_learn();
    library_faults_find();

    int key = MPI_KEYVAL_INVALID;
    library.Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalize, &key, NULL);
    library.Comm_set_attr(library_is_open_mpi() ? MPI_COMM_SELF : MPI_COMM_WORLD, key, NULL);
    library.Comm_free_keyval(&key);
    exit_policy_start();
    races_start();
    if (job.lowest_checks == CHECKS_MEMORY)
        follow_releases(NULL);
    profile_start();
    job.active = true;
}

bool lifecycle_before_init(enum call call, const void *caller) {
    callsite_register(call, caller); /* mpi4py is followed from here on */
    thread_scan_before_init();
    return handshake_before_init();
}

/* Such a tool may keep the other ranks for itself, and they never come to the handshake. Only one
 * whose `init` has just returned is ready for a call. */
static bool tool_has_changed_the_world(any_function init) {
    __typeof__(library.Comm_size) size_of =
        init ? (__typeof__(size_of))imports_definition("MPI_Comm_size") : NULL;
    int shown = 0;
    int size = 0;
    return size_of && same_module((const void *)size_of, (const void *)init) &&
           size_of(MPI_COMM_WORLD, &shown) == MPI_SUCCESS &&
           library.Comm_size(MPI_COMM_WORLD, &size) == MPI_SUCCESS && shown != size;
}

/* MPICH's collective calls take 128 KiB of stack, which its own start and end do not need. */
int lifecycle_after_init(enum call call, bool has_begun, int error) {
    handshake_after_init(has_begun);
    if (error != MPI_SUCCESS || job.active)
        return error;
    if (tool_has_changed_the_world(tool_behind(call)))
        unchecked_start(library_name(),
                        "another tool gives the program an MPI_COMM_WORLD of its own");
    else
        run_on_ample_stack(start_job, NULL);
    return error;
}

/* After the first session, other threads may be using the launcher's socket. */
bool lifecycle_before_session(void) {
    static atomic_flag has_session = ATOMIC_FLAG_INIT;
    return !atomic_flag_test_and_set(&has_session) && !job.active && handshake_before_init();
}

int lifecycle_after_session(bool has_begun, int error) {
    handshake_after_init(has_begun);
    if (error != MPI_SUCCESS)
        return error;
    job.has_sessions = true;
    if (!job.active)
        unchecked_for_now(library_name(), "the program starts MPI with MPI_Session_init");
    return MPI_SUCCESS;
}

/* Parent and child exchange nothing: a message to a process without rmaguard could reach its
 * program. Each tells its journal, and `rmaguard run` compares the numbers. */
void lifecycle_after_spawn(int count) {
    if (journal_is_collected())
        journal_children(count);
    else if (job.active && !job.is_finalized)
        coverage_gap(
            "it spawned processes, and only rmaguard run can tell whether they were checked");
}
