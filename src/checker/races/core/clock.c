#include "checker/races/core/clock.h"

#include <stdlib.h>

enum { MOST_SPARES = 64 };

struct clock_shape clock_shape;
size_t knowledge_in_use;

static struct knowledge *spares;
static int spare_count;

void clock_shape_choose(int ranks, bool has_threads) {
    int lanes = 1;
    if (has_threads)
        lanes = ranks <= 16 ? 16 : 4;
    bool is_folded = ranks > MOST_LANES / lanes;
    clock_shape = (struct clock_shape){FIRST_LANE + (is_folded ? MOST_LANES : ranks * lanes), lanes,
                                       lanes, is_folded};
}

void clock_shape_reserve_fence_lanes(void) {
    clock_shape.thread_lanes = clock_shape.lanes_per_rank - 1;
}

struct knowledge *knowledge_of(const tick *clock) {
    struct knowledge *knowledge = spares;
    if (knowledge) {
        spares = knowledge->next_spare;
        spare_count--;
    } else if (!(knowledge = malloc(sizeof *knowledge + clock_bytes()))) {
        return NULL;
    }
    knowledge_in_use += clock_bytes();
    knowledge->users = 1;
    clock_copy(knowledge->times, clock);
    return knowledge;
}

void knowledge_recycle(struct knowledge *knowledge) {
    knowledge_in_use -= clock_bytes();
    if (spare_count == MOST_SPARES) {
        free(knowledge);
        return;
    }
    knowledge->next_spare = spares;
    spares = knowledge;
    spare_count++;
}
