#include "fixups/window/control.h"

#include "util/arithmetic.h"

#include <stdlib.h>

enum { MOST_BARRIER_ROUNDS = 31 };

void control_lay_out(struct control *control, size_t cache_line) {
    int ranks = control->ranks;
    const size_t sizes[PARTS] = {
        [PART_LOCK] = sizeof(struct fair_lock),
        [PART_BULK] = sizeof(struct bulk_lock),
        [PART_ANNOUNCEMENT] = sizeof(announcement),
        [PART_FENCES] = MOST_BARRIER_ROUNDS * sizeof(shared_counter),
        [PART_POSTS] = (size_t)ranks * sizeof(shared_counter),
        [PART_COMPLETES] = (size_t)ranks * sizeof(shared_counter),
    };
    for (int part = 0; part < PARTS; part++) {
        control->offsets[part] = control->stride;
        control->stride += round_up(sizes[part], cache_line);
    }
}

bool control_init(struct control *control, int ranks, int rank) {
    *control = (struct control){.ranks = ranks, .rank = rank};
    control->starts = calloc(2 * (size_t)ranks, sizeof *control->starts);
    control->posts = control->starts ? control->starts + ranks : NULL;
    return control->starts != NULL;
}

void control_destroy(struct control *control) {
    free(control->starts);
}
