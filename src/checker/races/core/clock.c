#include "checker/races/core/clock.h"

#include <stdlib.h>

enum { MOST_SPARES = 64 };

struct clock_shape clock_shape;
size_t snapshot_in_use;

/* A free list, since every lock epoch and fence makes a snapshot and malloc costs more. */
static struct clock_snapshot *spares;
static int spare_count;

void clock_shape_choose(int ranks, bool has_threads, bool sees_memory) {
    int indices = 1;
    if (has_threads || sees_memory)
        indices = ranks <= 16 ? 16 : 4;
    bool is_folded = ranks > MOST_CLOCK_ENTRIES / indices;
    const bool hides_atomics = has_threads && !sees_memory;
    const int entries = is_folded ? MOST_CLOCK_ENTRIES : ranks * indices;
    const int process_times = hides_atomics && entries + ranks <= MOST_CLOCK_ENTRIES ? ranks : 0;
    clock_shape = (struct clock_shape){FIRST_CLOCK_INDEX + entries + process_times,
                                       indices,
                                       indices - sees_memory,
                                       is_folded,
                                       hides_atomics,
                                       FIRST_CLOCK_INDEX + entries};
}

struct clock_snapshot *snapshot_of_both(const tick *clock, const tick *other) {
    struct clock_snapshot *snapshot = spares;
    if (snapshot) {
        spares = snapshot->next_spare;
        spare_count--;
    } else if (!(snapshot = malloc(sizeof *snapshot + clock_bytes()))) {
        return NULL;
    }
    snapshot_in_use += clock_bytes();
    snapshot->users = 1;
    tick sum = 0;
    for (int i = 0, width = clock_shape.width; i < width; i++)
        sum += snapshot->times[i] = clock[i] > other[i] ? clock[i] : other[i];
    for (int i = clock_shape.first_process_time; i < clock_shape.width; i++)
        sum -= snapshot->times[i];
    snapshot->sum = sum;
    return snapshot;
}

struct clock_snapshot *snapshot_of(const tick *clock) {
    return snapshot_of_both(clock, clock);
}

void snapshot_recycle(struct clock_snapshot *snapshot) {
    snapshot_in_use -= clock_bytes();
    if (spare_count == MOST_SPARES) {
        free(snapshot);
        return;
    }
    snapshot->next_spare = spares;
    spares = snapshot;
    spare_count++;
}
