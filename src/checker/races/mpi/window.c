#include "checker/races/mpi/window.h"

#include "report/coverage.h"
#include "transport/host.h"

#include <stdlib.h>
#include <utlist.h>

struct race_window *race_windows;
struct handle_map race_windows_by_id;

struct target *target_make(struct race_window *window, int rank) {
    struct target *target = calloc(1, sizeof *target);
    if (!target) {
        coverage_gap("there was no memory to look for races at a target");
        return NULL;
    }
    target->rank = rank;
    target->world_rank = rank_map_at(&window->rank_map, rank);
    target->node_rank = node_rank_of(target->world_rank);
    DL_APPEND(window->known, target);
    return window->targets[rank] = target;
}
