#include "checker/races/core/window_copy.h"

#include "os/safe_read.h"
#include "report/coverage.h"
#include "util/arithmetic.h"

#include <stdlib.h>

/* Of a window that cannot be copied whole, this much is still compared. */
enum { PREFIX_AT_FIRST = 4 << 10, PREFIX_ONCE_ASSERTED = 64 << 10 };

enum { BLOCK = 256 };

static size_t room_of_all;
static size_t late_assertions;

static size_t size_of(const struct window_copy *copy) {
    return copy->memory.end - copy->memory.first;
}

static void set_room(struct window_copy *copy, size_t room) {
    budget_free_array(copy->bytes, copy->room, 1);
    room_of_all -= copy->room;
    copy->bytes = room ? malloc(room) : NULL;
    copy->room = copy->bytes ? room : 0;
    room_of_all += copy->room;
    budget_overdraw(own_budget, copy->room);
}

void window_copy_release(struct window_copy *copy) {
    snapshot_drop(copy->clock);
    window_copy_pause(copy);
    set_room(copy, 0);
}

static bool has_room_for_whole(const struct window_copy *copy) {
    return size_of(copy) <= budget_size / 8 &&
           room_of_all - copy->room + size_of(copy) <= budget_size / 4;
}

/* Most windows never make the assertion, so copying one ends after a while unless it has. */
static bool is_copied_whole(const struct window_copy *copy) {
    return has_room_for_whole(copy) &&
           (copy->has_asserted || copy->copied_in_all <= budget_size / 8);
}

static void read_window(void (*work)(void *copy), struct window_copy *copy) {
    if (!safe_read_may_try(copy->memory.first, copy->copied) || !safe_read(work, copy))
        window_copy_pause(copy);
}

static void copy_window(void *context) {
    struct window_copy *copy = context;
    memcpy(copy->bytes, (const void *)copy->memory.first, copy->copied);
}

void window_copy_begin(struct window_copy *copy, struct thread_state *thread,
                       struct callsite call) {
    if (!copy->shadow)
        return;
    size_t wanted = size_of(copy);
    if (!is_copied_whole(copy))
        wanted = smaller(wanted, copy->has_asserted ? PREFIX_ONCE_ASSERTED : PREFIX_AT_FIRST);
    if (wanted != copy->room)
        set_room(copy, wanted);
    window_copy_pause(copy);
    copy->copied_in_all += copy->room;
    snapshot_drop(copy->clock);
    copy->clock = thread_snapshot(thread);
    copy->since = call;
    copy->copied = copy->clock ? copy->room : 0;
    if (!copy->copied) {
        coverage_gap("there was no memory to check MPI_MODE_NOSTORE");
        return;
    }
    copy->losses = shadow_hold(copy->shadow, copy->memory);
    read_window(copy_window, copy);
}

void window_copy_pause(struct window_copy *copy) {
    if (!copy->copied)
        return;
    shadow_release(copy->shadow);
    copy->copied = 0;
    copy->has_changes = false;
}

/* A fixed size lets the compiler vectorise the loop. */
static void mark_block(unsigned char *restrict copy, const unsigned char *restrict now) {
    for (size_t i = 0; i < BLOCK; i++)
        copy[i] ^= now[i];
}

static void mark_changes(void *context) {
    struct window_copy *copy = context;
    const unsigned char *now = (const void *)copy->memory.first;
    if (memcmp(copy->bytes, now, copy->copied) == 0)
        return;
    size_t at = 0;
    for (; at + BLOCK <= copy->copied; at += BLOCK)
        mark_block(copy->bytes + at, now + at);
    for (; at < copy->copied; at++)
        copy->bytes[at] ^= now[at];
    copy->has_changes = true;
}

void window_copy_compare(struct window_copy *copy, struct callsite call) {
    copy->has_asserted = true;
    if (!copy->copied || copy->has_changes)
        return;
    if (copy->copied < size_of(copy) && has_room_for_whole(copy)) {
        copy->late = call;
        late_assertions++;
    } else if (copy->copied < size_of(copy)) {
        coverage_gap(
            "MPI_MODE_NOSTORE was checked in only a part of a window: raise --race-memory");
    } else if (copy->late.address && site_place(copy->late.address) == site_place(call.address)) {
        copy->late.address = 0;
        late_assertions--;
        note_assumption_at(ASSUMED_NOSTORE, call);
    }
    read_window(mark_changes, copy);
}

void window_copies_end(void) {
    if (late_assertions)
        coverage_gap(
            "MPI_MODE_NOSTORE came after copying its window had ended: raise --race-memory");
}

/* The first run of changed bytes whose start no operation wrote, or `copied` if there is none. */
static size_t find_store(const struct window_copy *copy) {
    static const unsigned char unchanged[BLOCK];
    /* Where threads or ranks share a clock index, an update may seem older than it is. */
    bool has_own_indices = clock_shape.indices_per_rank == 1 && !clock_shape.is_folded;
    const tick *since = has_own_indices ? copy->clock->times : NULL;
    const uint64_t base = copy->memory.first;
    for (size_t at = 0; at < copy->copied; at++) {
        while (at % BLOCK == 0 && at + BLOCK < copy->copied &&
               !memcmp(copy->bytes + at, unchanged, BLOCK))
            at += BLOCK;
        if (!copy->bytes[at] || (at > 0 && copy->bytes[at - 1]))
            continue;
        uint64_t end = shadow_end_of_updates(copy->shadow, base + at, since);
        if (!end)
            return at;
        at = end - base - 1;
    }
    return copy->copied;
}

/* Where order was assumed since the copy, an origin may have lost the record of its update. */
void window_copy_report(struct window_copy *copy, const struct thread_state *thread,
                        const struct race_subject *window, int rank, struct callsite call) {
    bool can_tell =
        copy->has_changes && thread->clock[AFTER_ALL_UNTIL] <= copy->clock->times[ROUND];
    size_t store = can_tell ? find_store(copy) : copy->copied;
    if (store < copy->copied && copy->shadow->head->losses != copy->losses)
        coverage_gap(
            "MPI_MODE_NOSTORE was not checked, since records were dropped: raise --race-memory");
    else if (store < copy->copied)
        report_store_before_nostore(window, rank, call, copy->since, store);
    window_copy_pause(copy);
}
