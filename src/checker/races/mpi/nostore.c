#include "checker/races/mpi/nostore.h"

#include "checker/races/mpi/delivery.h"
#include "os/safe_read.h"
#include "report/coverage.h"
#include "util/arithmetic.h"

#include <stdlib.h>

/* Of a window that cannot be copied whole, this much is still compared. */
enum { PREFIX_AT_FIRST = 4 << 10, PREFIX_ONCE_ASSERTED = 64 << 10 };

enum { BLOCK = 256 };

struct window_copy {
    const unsigned char *base;
    size_t size;
    const struct shadow *shadow;
    bool has_asserted;
    bool has_changes; /* `copy` is then not 0 in the bytes that have changed */
    unsigned char *copy;
    size_t room;
    size_t copied; /* 0 while it is paused; otherwise `shadow` is held */
    size_t copied_in_all;
    struct callsite since;
    struct clock_snapshot *issue_clock; /* then */
    uint64_t losses;
    struct callsite late; /* an assertion that found no whole copy, until it is made again */
};

static size_t room_of_all;
static size_t late_assertions;

struct window_copy *window_copy_make(const struct race_window *window) {
    struct window_copy *window_copy = malloc(sizeof *window_copy);
    if (window_copy)
        *window_copy = (struct window_copy){(const void *)window->memory.first,
                                            window->memory.end - window->memory.first,
                                            delivery_own_shadow(window), .copy = NULL};
    else
        coverage_gap("there was no memory to check MPI_MODE_NOSTORE");
    return window_copy;
}

static void set_room(struct window_copy *window_copy, size_t room) {
    budget_free_array(window_copy->copy, window_copy->room, 1);
    room_of_all -= window_copy->room;
    window_copy->copy = room ? malloc(room) : NULL;
    window_copy->room = window_copy->copy ? room : 0;
    room_of_all += window_copy->room;
    budget_overdraw(own_budget, window_copy->room);
}

void window_copy_destroy(struct window_copy *window_copy) {
    if (!window_copy)
        return;
    snapshot_drop(window_copy->issue_clock);
    window_copy_pause(window_copy);
    set_room(window_copy, 0);
    free(window_copy);
}

static bool has_room_for_whole(const struct window_copy *window_copy) {
    return window_copy->size <= budget_size / 8 &&
           room_of_all - window_copy->room + window_copy->size <= budget_size / 4;
}

/* Most windows never make the assertion, so copying one ends after a while unless it has. */
static bool is_copied_whole(const struct window_copy *window_copy) {
    return has_room_for_whole(window_copy) &&
           (window_copy->has_asserted || window_copy->copied_in_all <= budget_size / 8);
}

static bool read_window(void (*work)(void *window_copy), struct window_copy *window_copy) {
    return safe_read_may_try((uintptr_t)window_copy->base, window_copy->copied) &&
           safe_read(work, window_copy);
}

static void copy_window(void *context) {
    struct window_copy *window_copy = context;
    memcpy(window_copy->copy, window_copy->base, window_copy->copied);
}

void window_copy_begin(struct thread_state *thread, struct race_window *window,
                       struct callsite call) {
    struct window_copy *window_copy = window->window_copy;
    if (!window_copy)
        return;
    size_t wanted = window_copy->size;
    if (!is_copied_whole(window_copy))
        wanted =
            smaller(wanted, window_copy->has_asserted ? PREFIX_ONCE_ASSERTED : PREFIX_AT_FIRST);
    if (wanted != window_copy->room)
        set_room(window_copy, wanted);
    window_copy_pause(window_copy);
    window_copy->copied_in_all += window_copy->room;
    snapshot_drop(window_copy->issue_clock);
    window_copy->issue_clock = thread_snapshot(thread);
    window_copy->since = call;
    window_copy->copied = window_copy->issue_clock ? window_copy->room : 0;
    if (!window_copy->copied) {
        coverage_gap("there was no memory to check MPI_MODE_NOSTORE");
        return;
    }
    window_copy->losses = shadow_hold(window_copy->shadow, window->memory);
    if (!read_window(copy_window, window_copy))
        window_copy_pause(window_copy);
}

void window_copy_pause(struct window_copy *window_copy) {
    if (!window_copy || !window_copy->copied)
        return;
    shadow_release(window_copy->shadow);
    window_copy->copied = 0;
    window_copy->has_changes = false;
}

/* A fixed size lets the compiler vectorise it. */
static void mark_block(unsigned char *restrict copy, const unsigned char *restrict now) {
    for (size_t i = 0; i < BLOCK; i++)
        copy[i] ^= now[i];
}

static void mark_changes(void *context) {
    struct window_copy *window_copy = context;
    if (memcmp(window_copy->copy, window_copy->base, window_copy->copied) == 0)
        return;
    size_t at = 0;
    for (; at + BLOCK <= window_copy->copied; at += BLOCK)
        mark_block(window_copy->copy + at, window_copy->base + at);
    for (; at < window_copy->copied; at++)
        window_copy->copy[at] ^= window_copy->base[at];
    window_copy->has_changes = true;
}

void window_copy_compare(struct window_copy *window_copy, struct callsite call) {
    if (!window_copy)
        return;
    window_copy->has_asserted = true;
    if (!window_copy->copied || window_copy->has_changes)
        return;
    if (window_copy->copied < window_copy->size && has_room_for_whole(window_copy)) {
        window_copy->late = call;
        late_assertions++;
    } else if (window_copy->copied < window_copy->size) {
        coverage_gap(
            "MPI_MODE_NOSTORE was checked in only a part of a window: raise --race-memory");
    } else if (window_copy->late.address && window_copy->late.address == call.address) {
        window_copy->late.address = 0;
        late_assertions--;
        thread_states.assumed++;
    }
    if (!read_window(mark_changes, window_copy))
        window_copy_pause(window_copy);
}

void watches_end(void) {
    if (late_assertions)
        coverage_gap(
            "MPI_MODE_NOSTORE came after copying its window had ended: raise --race-memory");
}

/* The first run of changed bytes whose start no operation wrote, or `copied` if there is none. */
static size_t find_store(const struct window_copy *window_copy) {
    static const unsigned char unchanged[BLOCK];
    /* Where lanes are shared, an update may seem older than it is. */
    bool has_own_indices = clock_shape.indices_per_rank == 1 && !clock_shape.is_folded;
    const tick *since = has_own_indices ? window_copy->issue_clock->times : NULL;
    const uint64_t base = (uintptr_t)window_copy->base;
    for (size_t at = 0; at < window_copy->copied; at++) {
        while (at % BLOCK == 0 && at + BLOCK < window_copy->copied &&
               !memcmp(window_copy->copy + at, unchanged, BLOCK))
            at += BLOCK;
        if (!window_copy->copy[at] || (at > 0 && window_copy->copy[at - 1]))
            continue;
        uint64_t end = shadow_end_of_updates(window_copy->shadow, base + at, since);
        if (!end)
            return at;
        at = end - base - 1;
    }
    return window_copy->copied;
}

/* An origin that has lost a record has made everyone blind. */
void window_copy_judge(const struct thread_state *thread, struct race_window *window,
                       struct callsite call) {
    struct window_copy *window_copy = window->window_copy;
    if (!window_copy || !window_copy->has_changes) {
        window_copy_pause(window_copy);
        return;
    }
    bool is_blind = thread->clock[BLIND_UNTIL] > window_copy->issue_clock->times[ROUND];
    size_t store = is_blind ? window_copy->copied : find_store(window_copy);
    if (store < window_copy->copied && shadow_losses(window_copy->shadow) != window_copy->losses) {
        coverage_gap(
            "MPI_MODE_NOSTORE was not checked, since records were dropped: raise --race-memory");
    } else if (store < window_copy->copied) {
        struct race_subject global = subject_at(window, window->common->rank);
        report_store_before_nostore(&global, call, window_copy->since, store);
    }
    window_copy_pause(window_copy);
}
