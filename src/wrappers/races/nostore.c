#include "wrappers/races/nostore.h"

#include "base/safe_read.h"
#include "wrappers/races/delivery.h"

#include <stdlib.h>

/* Little is copied for a window that has never made the assertion. */
enum { COPIED_AT_FIRST = 4 << 10, MOST_COPIED = 64 << 10, MOST_CHANGES = 64 };

struct watch {
    const unsigned char *base;
    size_t size;
    bool has_asserted;
    unsigned char *copy;
    size_t room;
    size_t copied; /* 0 while it is paused */
    struct callsite since;
    struct knowledge *knew; /* then */
    uint64_t purges;
    size_t change_count;
    uint32_t changes[MOST_CHANGES]; /* where runs of changed bytes begin */
};

struct watch *watch_make(const void *base, size_t size) {
    struct watch *watch = malloc(sizeof *watch);
    if (watch)
        *watch = (struct watch){base, size, .copy = NULL};
    return watch;
}

void watch_destroy(struct watch *watch) {
    if (!watch)
        return;
    knowledge_drop(watch->knew);
    free(watch->copy);
    free(watch);
}

static void copy_window(void *context) {
    struct watch *watch = context;
    memcpy(watch->copy, watch->base, watch->copied);
}

void watch_begin(struct strand *strand, struct race_window *window, struct callsite call) {
    struct watch *watch = window->watch;
    if (!watch)
        return;
    size_t wanted = smaller(watch->size, watch->has_asserted ? MOST_COPIED : COPIED_AT_FIRST);
    if (wanted > watch->room) {
        free(watch->copy);
        watch->copy = malloc(wanted);
        watch->room = watch->copy ? wanted : 0;
    }
    knowledge_drop(watch->knew);
    watch->knew = strand_knowledge(strand);
    watch->since = call;
    watch->purges = shadow_purges(delivery_own_shadow(window));
    watch->copied = watch->knew ? watch->room : 0;
    if (watch->copied && !safe_read(copy_window, watch))
        watch->copied = 0;
}

void watch_pause(struct watch *watch) {
    if (watch)
        watch->copied = 0;
}

static void list_changes(void *context) {
    struct watch *watch = context;
    if (memcmp(watch->copy, watch->base, watch->copied) == 0)
        return;
    bool differed = false;
    for (uint32_t at = 0; at < watch->copied && watch->change_count < MOST_CHANGES; at++) {
        bool differs = watch->copy[at] != watch->base[at];
        if (differs && !differed)
            watch->changes[watch->change_count++] = at;
        differed = differs;
    }
}

void watch_compare(struct watch *watch) {
    if (!watch)
        return;
    watch->has_asserted = true;
    watch->change_count = 0;
    if (watch->copied)
        safe_read(list_changes, watch);
}

/* An origin that has lost a record has made everyone blind. Where lanes are shared, an update may
 * seem older than it is. */
void watch_judge(const struct strand *strand, struct race_window *window, struct callsite call) {
    struct watch *watch = window->watch;
    if (!watch || !watch->change_count || strand->clock[BLIND_UNTIL] > watch->knew->times[ROUND])
        return;
    bool has_own_lanes = clock_shape.lanes_per_rank == 1 && !clock_shape.is_folded;
    for (size_t i = 0; i < watch->change_count; i++)
        if (!shadow_may_have_update(delivery_own_shadow(window),
                                    (uintptr_t)watch->base + watch->changes[i], watch->purges,
                                    has_own_lanes ? watch->knew->times : NULL)) {
            struct race_scene scene = scene_at(window, window->rank);
            report_store_before_nostore(&scene, call, watch->since, watch->changes[i]);
            break;
        }
    watch->change_count = 0;
}
