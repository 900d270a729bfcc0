#include "checker/refusals/refusals.h"

#include "common/known_faults.h"
#include "mpi/job.h"
#include "report/log.h"
#include "report/recent_calls.h"
#include "state/regions.h"
#include "state/window_census.h"
#include "transport/host.h"

#include <stdio.h>
#include <string.h>

/* Those of the window that this thread is making; 0 otherwise. */
static _Thread_local unsigned creation_circumstances;

struct live_windows_text {
    char text[160];
    bool looks_leaked;
};

/* Adds the places that have made most of the live windows to the finding. */
static NOINLINE struct live_windows_text count_live_windows(struct raw_finding *finding) {
    struct window_census census = {0};
    handle_map_visit(&live_windows, window_census_add, &census);
    const struct census_entry *most = census.entries;
    finding->related[0] = (struct related_call){"live", "most windows made", most[0].created};
    finding->related[1] = (struct related_call){"live", "further windows made", most[1].created};
    struct live_windows_text live = {.looks_leaked = most->overwritten > most->count / 2};
    int length = snprintf(live.text, sizeof live.text,
                          "%zu windows are live on this rank, of which one line has made %zu",
                          live_window_count - 1, most[0].count);
    if (most[1].count)
        snprintf(live.text + length, sizeof live.text - (size_t)length, " and another %zu",
                 most[1].count);
    return live;
}

static const char *name_of_class(int error_class) {
#define CLASS(name)                                                                                \
    { MPI_ERR_##name, "MPI_ERR_" #name }
    static const struct {
        int value;
        const char *name;
    } classes[] = {CLASS(ARG),          CLASS(ASSERT),
                   CLASS(BASE),         CLASS(BUFFER),
                   CLASS(COMM),         CLASS(COUNT),
                   CLASS(DISP),         CLASS(GROUP),
                   CLASS(INFO),         CLASS(INTERN),
                   CLASS(LOCKTYPE),     CLASS(NO_MEM),
                   CLASS(OP),           CLASS(OTHER),
                   CLASS(RANK),         CLASS(RMA_ATTACH),
                   CLASS(RMA_CONFLICT), CLASS(RMA_FLAVOR),
                   CLASS(RMA_RANGE),    CLASS(RMA_SHARED),
                   CLASS(RMA_SYNC),     CLASS(SIZE),
                   CLASS(TRUNCATE),     CLASS(TYPE),
                   CLASS(UNKNOWN),      CLASS(UNSUPPORTED_OPERATION),
                   CLASS(WIN)};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i].value == error_class)
            return classes[i].name;
    return "an error class of its own";
}

/* The three classes of fault tolerance, which the headers of older releases lack. */
static bool tells_of_dead_rank(int error_class) {
    enum { PROC_FAILED_OF_OPEN_MPI = 75, PROC_FAILED_OF_MPICH = 101, CLASSES = 3 };
    const int first = library_is_open_mpi() ? PROC_FAILED_OF_OPEN_MPI : PROC_FAILED_OF_MPICH;
    return error_class >= first && error_class < first + CLASSES;
}

static unsigned own_circumstances(void) {
    enum { MANY_REGIONS = 32 };
    bool has_many_regions = own_regions && load_relaxed(own_regions->count) >= MANY_REGIONS;
    return WHEN_REFUSED | creation_circumstances | (has_many_regions ? WHEN_MANY_REGIONS : 0) |
           (job.thread_multiple ? WHEN_THREAD_MULTIPLE : 0);
}

/* A program that asks for errors to be returned may be trying what the library can do. */
static void explain(struct callsite site, int error, bool is_fatal) {
    if (error_is_explained || !job.active || job.is_finalized || log_host_has_errors())
        return;
    if (site.call == CALL_Win_free) /* which passes on the errors of attribute callbacks */
        return;
    int error_class = error;
    library.Error_class(error, &error_class);
    if (tells_of_dead_rank(error_class))
        return;
    unsigned circumstances = own_circumstances();
    const struct known_fault *fault =
        known_fault_of_call(library_name(), call_name(site.call), circumstances);
    if (!fault && log_has_broken_rules)
        return;
    struct fault_text hint = fault ? known_fault_describe(fault) : (struct fault_text){""};
    struct raw_finding finding = {.rule = RULE_LIBRARY_REFUSED,
                                  .grading = fault || is_fatal ? AS_RULED : AS_NOTE,
                                  .call = site,
                                  .hint = fault ? hint.text : NULL};
    struct live_windows_text live = {.text = ""};
    if (circumstances & WHEN_MANY_WINDOWS)
        live = count_live_windows(&finding);
    report_finding(
        &finding,
        "%s refuses %s with %s, although the call breaks no rule that rmaguard checks%s%s",
        library_name(), call_name(site.call), name_of_class(error_class), *live.text ? "; " : "",
        live.text);
}

/* A program that keeps each handle in a place of its own probably needs them all. */
static COLD void tell_of_many_windows(struct callsite site, size_t limit) {
    struct raw_finding finding = {.rule = RULE_WIN_NEAR_LIMIT, .call = site};
    struct live_windows_text live = count_live_windows(&finding);
    finding.grading = live.looks_leaked ? AS_RULED : AS_NOTE;
    report_finding(&finding, "%s; %s has room for about %zu windows and communicators", live.text,
                   library_name(), limit);
}

/* MPICH may abort in its own clean-up, with no error and no signal, so it is asked beforehand. */
static COLD void ask_for_context_id(struct callsite site) {
    MPI_Comm copy = MPI_COMM_NULL;
    pthread_mutex_lock(&job.self_mutex);
    int error = library.Comm_dup(job.self, &copy);
    if (error == MPI_SUCCESS)
        library.Comm_free(&copy);
    pthread_mutex_unlock(&job.self_mutex);
    if (error) {
        explain(site, error, true);
        error_is_explained = true;
    }
}

void refusals_before_creation(const struct window *window, const struct window_request *request) {
    static _Atomic size_t known_limit;
    static _Atomic bool has_told;
    if (!known_limit)
        known_limit = known_window_limit(library_name());
    const size_t limit = known_limit;
    if (live_window_count > limit / 4 * 3 && !atomic_exchange(&has_told, true))
        tell_of_many_windows(window->created, limit);
    /* Communicators may have taken most of the ids. */
    unsigned circumstances = WHEN_REFUSED | (live_window_count > limit / 4 ? WHEN_MANY_WINDOWS : 0);
    const struct rank_map *members = request->members;
    if (members && members->count == 1)
        circumstances |= WHEN_ONE_RANK;
    else if (members && job.cross_checks)
        circumstances |= host_has_all(members) ? WHEN_ONE_HOST : WHEN_SEVERAL_HOSTS;
    if (members && members->count < job.size)
        circumstances |= WHEN_PART_OF_JOB;
    if (request->size < 1 << 28)
        circumstances |= WHEN_SMALL;
    creation_circumstances = circumstances;
    if (circumstances & WHEN_MANY_WINDOWS && members && !library_is_open_mpi())
        ask_for_context_id(window->created);
}

int refusals_after_creation(const struct window *window, int error) {
    if (error)
        explain(window->created, error, false);
    creation_circumstances = 0;
    error_is_explained = false;
    return error;
}

void refusal_in_handler(bool is_of_window, int error, bool is_fatal) {
    if (!is_of_window && !creation_circumstances)
        return;
    const struct recent_call *failed = own_recent_calls()->latest;
    recent_calls_drop_buffers();
    if (!error_is_explained && failed->address)
        explain(CALLSITE(call_of_entry(failed)), error, is_fatal);
    creation_circumstances = 0;
    error_is_explained = true;
}

int refusal_returned(enum call call, int error) {
    recent_calls_drop_buffers();
    if (!error_is_explained)
        explain(CALLSITE(call), error, false);
    error_is_explained = false;
    return error;
}
