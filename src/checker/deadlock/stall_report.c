#include "checker/deadlock/stall_report.h"

#include "checker/deadlock/node_state.h"
#include "checker/deadlock/stall.h"
#include "checker/deadlock/wait_wording.h"
#include "checker/matching/exposure_slots.h"
#include "common/known_faults.h"
#include "report/describe.h"
#include "report/journal.h"
#include "report/text.h"
#include "report/text_buffer.h"
#include "util/arithmetic.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A program that often waits, and always goes on, should not keep a file system busy. */
#define FIRST_FILING_DELAY SECOND
#define LONGEST_FILING_DELAY (30 * SECOND)

static struct location_list list;
static uint64_t filing_delay = FIRST_FILING_DELAY;
static uint64_t published_ns; /* since when this rank has had something to say, or 0 */
static bool is_on_file;

void record_waits(const struct snapshot *snapshot, int ranks, bool has_changed, uint64_t now) {
    struct global_snapshot snapshots;
    if (!published_ns)
        published_ns = snapshot->since_ns ? snapshot->since_ns : now - SHORTEST_STALL;
    if (!journal_is_open() || !host_windows()->has_seen_rma || now - published_ns < filing_delay ||
        (is_on_file && !has_changed) || !global_snapshot_init(&snapshots, ranks))
        return;
    global_snapshot_add(&snapshots, snapshot);
    memset(&list, 0, sizeof list);
    if (rank_state_of(&snapshots, snapshot->rank))
        list_rank_state(&list, &snapshots, rank_state_of(&snapshots, snapshot->rank));
    if (list.windows[0].is_mentioned)
        list_windows(&list);
    struct description *description = description_borrow();
    describe_locations(list.locations, list.count, description);
    journal_waiting(description->sites, description->finding.site_count);
    description_return();
    global_snapshot_destroy(&snapshots);
    is_on_file = true;
}

void withdraw_waits(void) {
    published_ns = 0;
    if (!is_on_file)
        return;
    journal_waiting(NULL, 0);
    filing_delay = smaller(filing_delay + filing_delay / 2, LONGEST_FILING_DELAY);
    is_on_file = false;
}

static bool waits_or_spins(const struct rank_state *state) {
    const struct fact *first_poll = state ? *rank_state_seek(state, FACT_POLL, 0, ANY_PEER) : NULL;
    return state && (rank_state_wait(state, 0) || (first_poll && first_poll->kind == FACT_POLL));
}

static uint64_t longest_wait(const struct global_snapshot *snapshots, uint64_t now) {
    uint64_t longest = 0;
    for (int node_rank = 0; node_rank < host.node_size; node_rank++) {
        const struct rank_state *state = rank_state_of(snapshots, host.ranks[node_rank]);
        if (waits_or_spins(state) && state->snapshot->since_ns < now)
            longest = larger(longest, now - state->snapshot->since_ns);
    }
    return longest;
}

/* Each message needs twice the wait of the last, lest a slow program's output be drowned. */
bool stalls_are_due(const struct global_snapshot *snapshots, int stall_time, uint64_t now) {
    return stall_time > 0 && host_windows()->has_seen_rma &&
           longest_wait(snapshots, now) >=
               larger((uint64_t)stall_time * SECOND, 2 * node_state()->printed_wait_ns);
}

static const char *const doubts[] = {
    [DOUBT_THREAD] = "has another thread that may yet call MPI",
    [DOUBT_SIGNAL] = "has a sleeping thread that one of its signal handlers may wake",
    [DOUBT_TIMER] = "has a timer that will run one of its signal handlers",
    [DOUBT_CHILD] = "has a child process that may run one of its signal handlers",
    [DOUBT_USER_THREADS] = "may run user-level threads while the library waits",
    [DOUBT_CALLBACK] = "may have given the library a function to call while it waits",
    [DOUBT_ROOM] = "has too many windows and communicators to show them all",
};

void print_stalls(const struct global_snapshot *snapshots, const char *library, uint64_t now) {
    int waiting = 0;
    char doubt[128] = "";
    memset(&list, 0, sizeof list);
    for (int node_rank = 0; node_rank < host.node_size; node_rank++) {
        const struct rank_state *state = rank_state_of(snapshots, host.ranks[node_rank]);
        waiting += waits_or_spins(state);
        if (state)
            list_rank_state(&list, snapshots, state);
        if (state && state->snapshot->doubt && !*doubt)
            snprintf(doubt, sizeof doubt, " Rank %d %s.", host.ranks[node_rank],
                     doubts[state->snapshot->doubt]);
    }
    list_windows(&list);
    node_state()->printed_wait_ns = longest_wait(snapshots, now);
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    char headline[384];
    snprintf(headline, sizeof headline,
             "%d rank%s of %d on %s %s waited for up to %" PRIu64
             " s%s%s. No deadlock is proven, so the job goes on.%s",
             waiting, waiting == 1 ? "" : "s", host.node_size, name, waiting == 1 ? "has" : "have",
             node_state()->printed_wait_ns / SECOND,
             waiting < host.node_size ? " (the rest compute, poll or sleep)" : "",
             list.is_cut ? "; these are the first" : "", doubt);
    struct text_buffer text;
    struct description *description = description_borrow();
    describe_locations(list.locations, list.count, description);
    FILE *out = text_buffer_open(&text);
    text_print_waiting(out, headline, description->sites, description->finding.site_count);
    description_return();
    if (list.needs_progress)
        fprintf(out, "  hint: %s\n", progress_advice(library).text);
    text_buffer_print(&text);
}
