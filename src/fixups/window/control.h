/* One rank's view of the block in which its host's ranks run the protocols for one window.
 * Ranks here are ranks of the host. */
#pragma once

#include "fixups/window/protocols.h"

/* Each rank has one of each, on cache lines of its own. */
enum control_part {
    PART_LOCK,
    PART_BULK,
    PART_ANNOUNCEMENT,
    PART_FENCES,
    PART_POSTS,
    PART_COMPLETES,
    PARTS
};

struct control {
    char *base;
    size_t offsets[PARTS];
    size_t stride;
    int ranks;
    int rank;
    uint32_t fences;
    /* For each other rank, how many of our starts and posts have named it. The k-th start that
     * names a target matches the k-th post there that names us, whatever else is in the groups. */
    uint32_t *starts;
    uint32_t *posts;
};

/* False if there is no memory. */
bool control_init(struct control *control, int ranks, int rank);
void control_destroy(struct control *control);

/* With the same `cache_line` on every rank. Then set `base` to stride * ranks zeroed bytes. */
void control_lay_out(struct control *control, size_t cache_line);

INLINE void *control_part(const struct control *control, int rank, enum control_part part) {
    return control->base + (size_t)rank * control->stride + control->offsets[part];
}

INLINE shared_counter *control_counter(const struct control *control, int reader,
                                       enum control_part part, int index) {
    return (shared_counter *)control_part(control, reader, part) + index;
}

/* A dissemination barrier: one cache line's transfer for two ranks, and log2 of them for more. */
INLINE void control_barrier(struct control *control) {
    uint32_t count = ++control->fences;
    for (int round = 0, distance = 1; distance < control->ranks; round++, distance *= 2) {
        int ahead = control->rank + distance;
        ahead -= ahead >= control->ranks ? control->ranks : 0;
        counter_signal(control_counter(control, ahead, PART_FENCES, round), count);
        counter_await(control_counter(control, control->rank, PART_FENCES, round), count);
    }
}

INLINE void control_post(struct control *control, int origin) {
    counter_signal(control_counter(control, origin, PART_POSTS, control->rank),
                   ++control->posts[origin]);
}

/* Counted under MPI_MODE_NOCHECK too, so that the pairs stay in step. */
INLINE void control_start(struct control *control, int target, bool wait) {
    uint32_t count = ++control->starts[target];
    if (wait)
        counter_await(control_counter(control, control->rank, PART_POSTS, target), count);
}

INLINE void control_complete(struct control *control, int target) {
    counter_signal(control_counter(control, target, PART_COMPLETES, control->rank),
                   control->starts[target]);
}

INLINE bool control_has_completed(const struct control *control, int origin) {
    return counter_has_reached(control_counter(control, control->rank, PART_COMPLETES, origin),
                               control->posts[origin]);
}

INLINE void control_begin_bulk(const struct control *control, int target) {
    bulk_update_begin(control_part(control, target, PART_BULK), target,
                      control_part(control, 0, PART_ANNOUNCEMENT), control->stride, control->ranks);
}

INLINE void control_end_bulk(const struct control *control, int target) {
    bulk_update_end(control_part(control, target, PART_BULK));
}
