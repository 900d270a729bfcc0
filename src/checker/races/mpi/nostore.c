#include "checker/races/mpi/nostore.h"

#include "checker/races/mpi/delivery.h"
#include "os/safe_read.h"
#include "report/coverage.h"

#include <stdlib.h>

/* Of a window that cannot be copied whole, this much is still compared. */
enum { PREFIX_AT_FIRST = 4 << 10, PREFIX_ONCE_ASSERTED = 64 << 10 };

enum { BLOCK = 256 };

struct watch {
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
    struct knowledge *knew; /* then */
    uint64_t losses;
    struct callsite late; /* an assertion that found no whole copy, until it is made again */
};

static size_t room_of_all;
static size_t late_assertions;

struct watch *watch_make(const struct race_window *window) {
    struct watch *watch = malloc(sizeof *watch);
    if (watch)
        *watch = (struct watch){(const void *)window->memory.first,
                                window->memory.end - window->memory.first,
                                delivery_own_shadow(window), .copy = NULL};
    else
        coverage_gap("there was no memory to check MPI_MODE_NOSTORE");
    return watch;
}

static void set_room(struct watch *watch, size_t room) {
    budget_free_array(watch->copy, watch->room, 1);
    room_of_all -= watch->room;
    watch->copy = room ? malloc(room) : NULL;
    watch->room = watch->copy ? room : 0;
    room_of_all += watch->room;
    budget_overdraw(own_budget, watch->room);
}

void watch_destroy(struct watch *watch) {
    if (!watch)
        return;
    knowledge_drop(watch->knew);
    watch_pause(watch);
    set_room(watch, 0);
    free(watch);
}

static bool has_room_for_whole(const struct watch *watch) {
    return watch->size <= budget_size / 8 &&
           room_of_all - watch->room + watch->size <= budget_size / 4;
}

/* Most windows never make the assertion, so copying one ends after a while unless it has. */
static bool is_copied_whole(const struct watch *watch) {
    return has_room_for_whole(watch) &&
           (watch->has_asserted || watch->copied_in_all <= budget_size / 8);
}

static bool read_window(void (*work)(void *watch), struct watch *watch) {
    return safe_read_may_try((uintptr_t)watch->base, watch->copied) && safe_read(work, watch);
}

static void copy_window(void *context) {
    struct watch *watch = context;
    memcpy(watch->copy, watch->base, watch->copied);
}

void watch_begin(struct strand *strand, struct race_window *window, struct callsite call) {
    struct watch *watch = window->watch;
    if (!watch)
        return;
    size_t wanted = watch->size;
    if (!is_copied_whole(watch))
        wanted = smaller(wanted, watch->has_asserted ? PREFIX_ONCE_ASSERTED : PREFIX_AT_FIRST);
    if (wanted != watch->room)
        set_room(watch, wanted);
    watch_pause(watch);
    watch->copied_in_all += watch->room;
    knowledge_drop(watch->knew);
    watch->knew = strand_knowledge(strand);
    watch->since = call;
    watch->copied = watch->knew ? watch->room : 0;
    if (!watch->copied) {
        coverage_gap("there was no memory to check MPI_MODE_NOSTORE");
        return;
    }
    watch->losses = shadow_hold(watch->shadow, window->memory);
    if (!read_window(copy_window, watch))
        watch_pause(watch);
}

void watch_pause(struct watch *watch) {
    if (!watch || !watch->copied)
        return;
    shadow_release(watch->shadow);
    watch->copied = 0;
    watch->has_changes = false;
}

/* A fixed size lets the compiler vectorise it. */
static void mark_block(unsigned char *restrict copy, const unsigned char *restrict now) {
    for (size_t i = 0; i < BLOCK; i++)
        copy[i] ^= now[i];
}

static void mark_changes(void *context) {
    struct watch *watch = context;
    if (memcmp(watch->copy, watch->base, watch->copied) == 0)
        return;
    size_t at = 0;
    for (; at + BLOCK <= watch->copied; at += BLOCK)
        mark_block(watch->copy + at, watch->base + at);
    for (; at < watch->copied; at++)
        watch->copy[at] ^= watch->base[at];
    watch->has_changes = true;
}

void watch_compare(struct watch *watch, struct callsite call) {
    if (!watch)
        return;
    watch->has_asserted = true;
    if (!watch->copied || watch->has_changes)
        return;
    if (watch->copied < watch->size && has_room_for_whole(watch)) {
        watch->late = call;
        late_assertions++;
    } else if (watch->copied < watch->size) {
        coverage_gap(
            "MPI_MODE_NOSTORE was checked in only a part of a window: raise --race-memory");
    } else if (watch->late.address && watch->late.address == call.address) {
        watch->late.address = 0;
        late_assertions--;
        strands.assumed++;
    }
    if (!read_window(mark_changes, watch))
        watch_pause(watch);
}

void watches_end(void) {
    if (late_assertions)
        coverage_gap(
            "MPI_MODE_NOSTORE came after copying its window had ended: raise --race-memory");
}

/* The first run of changed bytes whose start no operation wrote, or `copied` if there is none. */
static size_t find_store(const struct watch *watch) {
    static const unsigned char unchanged[BLOCK];
    /* Where lanes are shared, an update may seem older than it is. */
    bool has_own_lanes = clock_shape.lanes_per_rank == 1 && !clock_shape.is_folded;
    const tick *since = has_own_lanes ? watch->knew->times : NULL;
    const uint64_t base = (uintptr_t)watch->base;
    for (size_t at = 0; at < watch->copied; at++) {
        while (at % BLOCK == 0 && at + BLOCK < watch->copied &&
               !memcmp(watch->copy + at, unchanged, BLOCK))
            at += BLOCK;
        if (!watch->copy[at] || (at > 0 && watch->copy[at - 1]))
            continue;
        uint64_t end = shadow_end_of_updates(watch->shadow, base + at, since);
        if (!end)
            return at;
        at = end - base - 1;
    }
    return watch->copied;
}

/* An origin that has lost a record has made everyone blind. */
void watch_judge(const struct strand *strand, struct race_window *window, struct callsite call) {
    struct watch *watch = window->watch;
    if (!watch || !watch->has_changes) {
        watch_pause(watch);
        return;
    }
    bool is_blind = strand->clock[BLIND_UNTIL] > watch->knew->times[ROUND];
    size_t store = is_blind ? watch->copied : find_store(watch);
    if (store < watch->copied && shadow_losses(watch->shadow) != watch->losses) {
        coverage_gap(
            "MPI_MODE_NOSTORE was not checked, since records were dropped: raise --race-memory");
    } else if (store < watch->copied) {
        struct race_scene scene = scene_at(window, window->rank);
        report_store_before_nostore(&scene, call, watch->since, store);
    }
    watch_pause(watch);
}
