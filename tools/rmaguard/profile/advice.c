#include "profile/advice.h"

#include "common/known_faults.h"
#include "os/clock.h"
#include "profile/units.h"

#include <inttypes.h>

/* Advice must explain this much of the time of the ranks that make its call, and so much at least.
 */
enum { SMALLEST_PERCENT = 10 };
#define SHORTEST_TIME (10 * MILLISECOND)

enum { MANY_RANKS = 16 };

/* A copy takes a few nanoseconds for a block. */
enum { SLOW_BLOCK_NS = 20, LARGEST_SMALL_BLOCK = 256 };

static bool is_call(const struct profile_row *row, const char *start) {
    return strncmp(row->site->call, start, strlen(start)) == 0;
}

/* The time that was not spent waiting for another rank. */
static uint64_t own_ns(const struct profile_row *row) {
    uint64_t ns = row->ns;
    for (enum wait_cause kind = 0; kind < WAIT_CAUSES; kind++)
        ns -= row_waiting_ns(row, kind) < ns ? row_waiting_ns(row, kind) : ns;
    return ns;
}

static uint64_t part_with(const struct profile_row *row, enum profile_count count) {
    const uint64_t calls = row->counts[COUNT_CALLS];
    return row->counts[count] >= calls ? (row->counts[count] ? own_ns(row) : 0)
                                       : own_ns(row) / calls * row->counts[count];
}

/* Each of these gives the time of a journals' row that the advice would save. */
static uint64_t in_flushes_of_one(const struct profile_row *row) {
    return part_with(row, COUNT_AFTER_ONE_UPDATE);
}

static uint64_t in_empty_flushes(const struct profile_row *row) {
    return part_with(row, COUNT_WITH_NOTHING_PENDING);
}

static uint64_t in_wide_flushes(const struct profile_row *row) {
    return row->ranks >= MANY_RANKS && !row->is_served ? part_with(row, COUNT_FOR_ONE_TARGET) : 0;
}

/* MPI_Win_lock_all would keep an exclusive lock out for good, also that of a rank whose calls are
 * not in the window's row. */
static uint64_t in_locks_of_one(const struct profile_row *row) {
    const struct profile_row *window = row->shown_window;
    return window->counts[COUNT_EXCLUSIVE] || (int)utarray_len(&window->times) < window->ranks
               ? 0
               : part_with(row, COUNT_AROUND_ONE_OPERATION);
}

static uint64_t in_contention(const struct profile_row *row) {
    return row_waiting_ns(row, CAUSE_LOCK_HOLDER);
}

static uint64_t in_absence(const struct profile_row *row) {
    return row_waiting_ns(row, CAUSE_OUTSIDE_MPI);
}

/* Each block is counted by its operation, and by the call that completes it. */
static uint64_t in_strided_types(const struct profile_row *row) {
    const struct profile_row *window = row->shown_window;
    const uint64_t blocks = window->counts[COUNT_BLOCKS] / 2;
    return row->counts[COUNT_BLOCKS] && !row->is_served &&
                   own_ns(window) > blocks * SLOW_BLOCK_NS &&
                   window->counts[COUNT_BYTES] <= blocks * LARGEST_SMALL_BLOCK
               ? own_ns(row)
               : 0;
}

static uint64_t in_created_window(const struct profile_row *row) {
    return row->could_be_served && !is_call(row, "MPI_Win_create") && !is_call(row, "MPI_Win_free")
               ? own_ns(row) + in_absence(row)
               : 0;
}

static const struct advice_kind {
    const char *id;
    uint64_t (*saved_ns)(const struct profile_row *row);
    enum profile_count evidence;
    const char *what;
    const char *hint; /* NULL where it depends on the library */
} kinds[] = {
    {"flush-per-operation", in_flushes_of_one, COUNT_AFTER_ONE_UPDATE,
     "flushes after a single small put or accumulate",
     "issue the operations of the loop, each from a buffer of its own, and flush once after it. "
     "Better still, send adjacent elements in one operation"},
    {"flush-of-nothing", in_empty_flushes, COUNT_WITH_NOTHING_PENDING,
     "flushes with nothing pending",
     "skip the flush where no operation has been issued since the last one"},
    {"flush-all-for-one-target", in_wide_flushes, COUNT_FOR_ONE_TARGET,
     "flushes of all ranks while only one has operations pending",
     "flush only that rank, with MPI_Win_flush or MPI_Win_flush_local"},
    {"lock-per-operation", in_locks_of_one, COUNT_AROUND_ONE_OPERATION,
     "locks and unlocks around a single operation",
     "all locks of this window are shared, so call MPI_Win_lock_all once, and MPI_Win_flush in "
     "place "
     "of each unlock"},
    {"contended-lock", in_contention, PROFILE_COUNTS, "waiting for another rank's lock",
     "move work out of the locked epoch. Updates by MPI_Accumulate or MPI_Fetch_and_op are atomic "
     "for "
     "each element, and need only a shared lock"},
    {"target-outside-mpi", in_absence, PROFILE_COUNTS, "waiting for a target that was outside MPI",
     NULL},
    {"strided-type", in_strided_types, PROFILE_COUNTS,
     "strided types, which the library moves a block at a time",
     "pack the elements, put them into a contiguous part of the window, and let the target unpack "
     "them after the epoch; or lay the data out so that they are adjacent"},
    {"window-not-allocated", in_created_window, PROFILE_COUNTS,
     "a window from MPI_Win_create whose ranks share a host",
     "make it with MPI_Win_allocate, whose memory the ranks of a host access directly"},
};

char *row_pattern(const struct profile_row *row) {
    char *text = NULL;
    for (const struct advice_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->evidence < COUNT_FOR_ONE_TARGET &&
            row->counts[kind->evidence] > row->counts[COUNT_CALLS] / 4)
            append(&text, "%s%s %s", text ? ", and " : "",
                   count_text(row->counts[kind->evidence]).text, kind->what);
    return text;
}

static char *describe(const struct advice_kind *kind, const struct advice *advice, double percent) {
    const struct profile_row *window = advice->window;
    char *message =
        formatted("%.0f%% of the run, %s, went to ", percent, time_text(advice->ns).text);
    if (kind->evidence < PROFILE_COUNTS)
        append(&message, "%s ", count_text(window->counts[kind->evidence]).text);
    append(&message, "%s", kind->what);
    if (kind->saved_ns == in_strided_types)
        append(&message, ", in %s each",
               time_text(advice->ns / (window->counts[COUNT_BLOCKS] / 2 + 1)).text);
    return message;
}

static void consider(struct profile *profile, const struct advice_kind *kind,
                     const struct profile_row *window) {
    struct advice advice = {kind->id, .window = window};
    uint64_t most = 0;
    if (kind->saved_ns == in_wide_flushes && strstr(profile->library, "Open MPI"))
        return; /* Its flush of all ranks costs hardly more than that of one. */
    FOR_EACH_ROW (row, profile->rows) {
        const uint64_t ns = row->shown_window == window ? kind->saved_ns(row) : 0;
        /* The operation is what to change, though its time may show in the call that completes it.
         */
        const uint64_t weight =
            kind->saved_ns == in_strided_types && ns ? row->counts[COUNT_BYTES] : ns;
        advice.ns += ns;
        if (weight > most) {
            most = weight;
            advice.site = kind->saved_ns == in_created_window ? window : row->shown_site;
        }
    }
    if (!advice.site || advice.ns < SHORTEST_TIME)
        return;
    const double share_of_ranks = (double)utarray_len(&advice.site->times) / (double)profile->ranks;
    const double percent = 100 * (double)advice.ns / ((double)profile->run_ns * share_of_ranks);
    if (percent < SMALLEST_PERCENT)
        return;
    advice.message = describe(kind, &advice, percent < 100 ? percent : 100);
    advice.hint = copy_of(kind->hint ? kind->hint : progress_advice(profile->library).text);
    utarray_push_back(&profile->advice, &advice);
}

static int by_saving(const void *first, const void *second) {
    const struct advice *a = first;
    const struct advice *b = second;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : strcmp(a->id, b->id);
}

void profile_advise(struct profile *profile) {
    FOR_EACH_ROW (window, profile->windows)
        for (size_t i = 0;
             i < COUNT_OF(kinds) && profile->run_ns > 0 && window->ns >= SHORTEST_TIME; i++)
            consider(profile, &kinds[i], window);
    if (utarray_len(&profile->advice) > 0)
        utarray_sort(&profile->advice, by_saving);
}
