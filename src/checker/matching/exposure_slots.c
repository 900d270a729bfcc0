#include "checker/matching/exposure_slots.h"

enum { EXPOSURE_PROBES = 16 };

struct node_area exposure_area = {.host_size = sizeof(struct host_windows),
                                  .rank_size = sizeof(struct exposure_table)};

static struct exposure_slot *probe(int node_rank, uint64_t window, int step) {
    return &exposure_table(node_rank)->slots[(window + (uint64_t)step) % EXPOSURE_SLOTS];
}

const struct exposure_slot *exposure_find(int node_rank, uint64_t window) {
    int probes =
        load_relaxed(exposure_table(node_rank)->probes_far) ? EXPOSURE_SLOTS : EXPOSURE_PROBES;
    for (int step = 0; step < probes; step++)
        if (load_relaxed(probe(node_rank, window, step)->window) == window)
            return probe(node_rank, window, step);
    return NULL;
}

struct exposure_slot *exposure_claim(struct exposure_slot *former, uint64_t window) {
    if (LIKELY(former && load_relaxed(former->window) == window))
        return former;
    struct exposure_slot *oldest = NULL;
    for (int step = 0; step < (oldest ? EXPOSURE_PROBES : EXPOSURE_SLOTS); step++) {
        if (step == EXPOSURE_PROBES)
            exposure_table(host.own_node_rank)->probes_far = true;
        struct exposure_slot *slot = probe(host.own_node_rank, window, step);
        if (load_relaxed(slot->serial) % 2 == 0 &&
            (!oldest || load_relaxed(slot->serial) < load_relaxed(oldest->serial)))
            oldest = slot;
    }
    host_windows()->posted[window % POSTED_FLAGS] = true;
    if (!oldest) {
        exposure_table(host.own_node_rank)->lacks_slots = true;
        return NULL;
    }
    oldest->window = 0;
    oldest->serial = 0;
    oldest->window = window;
    oldest->site.offset = 0;
    return oldest;
}

void exposure_flip(struct exposure_slot *slot) {
    static uint64_t openings;
    uint64_t serial =
        load_relaxed(slot->serial) % 2 ? load_relaxed(slot->serial) + 1 : 2 * ++openings - 1;
    /* Pairs with the acquire in exposure_serial, which then sees whose slot it is. */
    atomic_store_explicit(&slot->serial, serial, memory_order_release);
}

uint64_t exposure_serial(const struct exposure_slot *slot, uint64_t window) {
    uint64_t serial = slot ? atomic_load_explicit(&slot->serial, memory_order_acquire) : 0;
    return slot && load_relaxed(slot->window) == window ? serial : 0;
}
