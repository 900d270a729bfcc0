#include "checker/races/mpi/message_accesses.h"

#include "checker/races/core/interval_map.h"
#include "checker/races/core/wording.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "state/freed_memory.h"
#include "state/regions.h"

#include <stdlib.h>

/* What a call sends, or what it receives. */
struct message_access {
    struct message_access *other;  /* of a call that does both */
    struct completed_access issue; /* its bytes are from the first run to the last */
    struct thread_state *issuer;
    interval_id id;
    bool is_in_window;
    bool is_unlisted; /* its runs were too many, and one stands for them all */
    size_t count;
    struct address_range runs[]; /* in order, and apart */
};

size_t pending_messages;

static struct interval_map pending_hulls;

/* The runs of the latest call that was described. */
static struct {
    struct address_range *runs;
    size_t count;
    size_t room;
    struct address_range hull;
    int64_t bytes_left;
    bool needs_all; /* also runs that nothing can conflict with at present */
    bool is_sorted;
    bool are_too_many;
} gathered;

/* One call's runs may take this part of --race-memory, and room for so many is kept after it. */
enum { SHARE_OF_BUDGET = 8, KEPT_BYTES = 256 << 10 };

static bool gather_run(void *unused, int64_t first, int64_t end) {
    (void)unused;
    const struct address_range run = {
        (uint64_t)first,
        (uint64_t)first + smaller((uint64_t)(end - first), (uint64_t)gathered.bytes_left)};
    struct address_range *last = gathered.count ? &gathered.runs[gathered.count - 1] : NULL;
    gathered.bytes_left -= (int64_t)(run.end - run.first);
    if (run.first >= run.end || run.end > FIRST_WINDOW_ADDRESS)
        return false;
    if (last && last->end == run.first) {
        last->end = run.end;
        return true;
    }
    gathered.is_sorted &= !last || last->end < run.first;
    if (!gathered.runs || gathered.count == gathered.room) {
        struct address_range *more =
            gathered.room * sizeof run < budget_size / SHARE_OF_BUDGET
                ? budget_grow_array(gathered.runs, &gathered.room, sizeof run)
                : NULL;
        gathered.are_too_many |= !more;
        if (!more)
            return false;
        gathered.runs = more;
    }
    gathered.runs[gathered.count++] = run;
    return true;
}

static void gather_row(void *unused, const struct piece *row) {
    int64_t first = 0;
    int64_t end = 0;
    if (!piece_bounds(row, &first, &end))
        return;
    gathered.hull.first = smaller(gathered.hull.first, (uint64_t)first);
    gathered.hull.end = larger(gathered.hull.end, (uint64_t)end);
    if (gathered.needs_all || pending_buffers || regions_reach_into((uint64_t)first, (uint64_t)end))
        piece_walk(row, gather_run, unused);
}

static int by_start(const void *a, const void *b) {
    const struct address_range *left = a;
    const struct address_range *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

static void sort_gathered(void) {
    struct address_range *runs = gathered.runs;
    size_t last = 0;
    qsort(runs, gathered.count, sizeof *runs, by_start);
    for (size_t i = 1; i < gathered.count; i++)
        if (runs[i].first <= runs[last].end)
            runs[last].end = larger(runs[last].end, runs[i].end);
        else
            runs[++last] = runs[i];
    gathered.count = last + 1;
}

static bool meets_window_or_buffer(struct address_range hull) {
    bool meets = regions_reach_into(hull.first, hull.end);
    for (const struct race_window *window = race_windows; window; window = window->next)
        for (const struct target *target = window->known; target; target = target->next)
            for (size_t i = 0; i < target->until_local.count; i++)
                meets |= ranges_overlap(target->until_local.items[i].bytes, hull);
    return meets;
}

/* Returns whether there is any run. */
static bool gather(const struct call_context *call, const struct comm *comm,
                   enum direction direction, int64_t most_bytes, bool needs_all) {
    gathered.count = 0;
    gathered.bytes_left = most_bytes;
    gathered.needs_all = needs_all;
    gathered.is_sorted = true;
    gathered.are_too_many = false;
    gathered.hull = (struct address_range){UINT64_MAX, 0};
    visit_message_buffers(call, comm, direction, gather_row, NULL);
    if (gathered.are_too_many && !needs_all && meets_window_or_buffer(gathered.hull))
        FORGET_AT(known_site_of(site_of(call))->code);
    if (!gathered.is_sorted)
        sort_gathered();
    return gathered.count;
}

static void release_gathered(void) {
    if (gathered.room * sizeof *gathered.runs <= KEPT_BYTES)
        return;
    budget_free_array(gathered.runs, gathered.room, sizeof *gathered.runs);
    gathered.runs = NULL;
    gathered.room = 0;
}

/* The operations' buffers find the records when they complete. */
static void leave_for_buffers(struct completed_access access, const struct address_range *runs,
                              size_t count) {
    for (size_t i = 0; pending_buffers && i < count; i++) {
        access.bytes = runs[i];
        pending_meet_buffers(race_windows, &access);
    }
}

/* Returns whether any run is in one. */
static bool deliver_to_windows(struct completed_access access, const struct address_range *runs,
                               size_t count) {
    bool is_in_any = false;
    access.is_latest = !pending_count;
    for (size_t i = 0; access.record.issue_clock && i < count; i++) {
        access.bytes = runs[i];
        if (!regions_reach_into(runs[i].first, runs[i].end))
            continue;
        deliver_to_own_memory(NULL, &access);
        is_in_any = true;
    }
    return is_in_any;
}

static enum record_kind kind_for(enum direction direction) {
    return direction == OUTGOING ? RECORD_LOAD : RECORD_STORE;
}

void note_blocking_access(const struct call_context *call, const struct comm *comm,
                          enum direction direction, const MPI_Status *status) {
    int bytes = MPI_UNDEFINED;
    if (status)
        library.Get_count(status, MPI_BYTE, &bytes);
    struct thread_state *thread = races_enter();
    if (gather(call, comm, direction, bytes < 0 ? INT64_MAX : bytes, false)) {
        const struct completed_access access =
            pending_instant(thread, site_of(call), kind_for(direction), OF_MESSAGE);
        leave_for_buffers(access, gathered.runs, gathered.count);
        if (deliver_to_windows(access, gathered.runs, gathered.count) && comm &&
            comm->rank_map.count > 2)
            note_assumption(ASSUMED_COLLECTIVE);
        snapshot_drop(access.record.issue_clock);
    }
    release_gathered();
    races_leave();
}

/* Puts the new one before `other`, which it returns if there is no memory. */
static struct message_access *make(struct message_access *other, enum record_kind kind,
                                   const struct address_range *runs, size_t count,
                                   bool is_unlisted) {
    struct message_access *access = malloc(sizeof *access + count * sizeof *runs);
    if (!access) {
        FORGET_AT((struct site_code){0});
        return other;
    }
    access->other = other;
    access->issue.record.access_class.kind = (uint8_t)kind;
    access->is_unlisted = is_unlisted;
    access->count = count;
    memcpy(access->runs, runs, count * sizeof *runs);
    return access;
}

struct message_access *message_access_describe(const struct call_context *call,
                                               const struct comm *comm) {
    struct message_access *model = NULL;
    thread_states_lock();
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (gather(call, comm, direction, INT64_MAX, true))
            model = gathered.are_too_many
                        ? make(model, kind_for(direction), &gathered.hull, 1, true)
                        : make(model, kind_for(direction), gathered.runs, gathered.count, false);
    release_gathered();
    thread_states_unlock();
    return model;
}

struct message_access *message_access_copy(const struct message_access *model) {
    struct message_access *copy = NULL;
    thread_states_lock();
    for (; model; model = model->other)
        copy = make(copy, model->issue.record.access_class.kind, model->runs, model->count,
                    model->is_unlisted);
    thread_states_unlock();
    return copy;
}

struct message_access *message_access_begin(struct message_access *access, struct callsite call) {
    struct thread_state *thread = races_enter();
    for (struct message_access *each = access; each; each = each->other) {
        const struct address_range hull = {each->runs[0].first, each->runs[each->count - 1].end};
        each->issue =
            pending_instant(thread, call, each->issue.record.access_class.kind, OF_MESSAGE);
        each->issuer = thread;
        each->is_in_window = regions_reach_into(hull.first, hull.end);
        if (!(each->id = interval_map_add(&pending_hulls, hull, each)))
            note_forgetting(&each->issue.record);
        pending_messages++;
        if (each->is_unlisted && meets_window_or_buffer(hull))
            note_forgetting(&each->issue.record);
        each->is_in_window &= !each->is_unlisted;
        if (each->is_in_window)
            pending_count_own(1);
        leave_for_buffers(each->issue, each->runs, each->is_unlisted ? 0 : each->count);
    }
    races_leave();
    return access;
}

void message_access_free(struct message_access *access) {
    for (struct message_access *other = NULL; access; access = other) {
        other = access->other;
        free(access);
    }
}

/* As if it ended in that call. */
static void compare_in_windows(const struct message_access *message, struct callsite completion) {
    struct completed_access access = message->issue;
    struct access_record *record = &access.record;
    record->time = thread_stamp_for(own_thread_state(), message->issuer);
    record->lag =
        smaller((uint64_t)(record->time - message->issue.record.time), MOST_LAG) % (MOST_LAG + 1);
    record->done = pending_new_step();
    record->completed_by = (uint16_t)completion.call;
    record->completed_at = known_site_of(completion)->id;
    deliver_to_windows(access, message->runs, message->count);
}

void message_access_end(struct message_access *access, struct callsite completion) {
    for (struct message_access *each = access; each; each = each->other) {
        if (each->is_in_window)
            pending_count_own(-1);
        if (each->is_in_window && completion.address)
            compare_in_windows(each, completion);
        if (each->id)
            interval_map_remove(&pending_hulls, each->id);
        pending_messages--;
        snapshot_drop(each->issue.record.issue_clock);
    }
    message_access_free(access);
}

void message_accesses_leave(struct address_range memory, struct callsite call) {
    for (size_t i = pending_messages ? interval_map_find(&pending_hulls, memory) : 0; i-- > 0;) {
        const struct message_access *message = pending_hulls.values[pending_hulls.found.ids[i]];
        if (message->is_in_window)
            compare_in_windows(message, call);
    }
}

/* The first run that ends after `address`; the access has one. */
static struct address_range run_from(const struct message_access *access, uint64_t address) {
    size_t low = 0;
    for (size_t high = access->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (access->runs[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return access->runs[low];
}

void compare_with_pending_messages(const struct race_window *window, const struct pending *buffer) {
    for (size_t i = interval_map_find(&pending_hulls, buffer->bytes); i-- > 0;) {
        const struct message_access *message = pending_hulls.values[pending_hulls.found.ids[i]];
        const struct address_range run = run_from(message, buffer->bytes.first);
        const struct completed_access access = {
            buffer->bytes, .record = {{.rank = job.rank, .kind = buffer->kind, buffer->epoch},
                                      buffer->site,
                                      .thread = buffer->thread,
                                      .issued = buffer->issued}};
        const struct race race = {conflict_in_buffers(&message->issue.record, &access.record),
                                  message->issue.record, ranges_common(run, buffer->bytes), false};
        if (race.rule == NO_CONFLICT || !ranges_overlap(run, buffer->bytes))
            continue;
        if (message->is_unlisted) {
            note_forgetting(&message->issue.record);
            continue;
        }
        report_race(&window->subject, window->common->rank, &race, &access);
        buffer_note_reported(buffer->bytes.first, REPORTED_CONTENTS);
    }
}
