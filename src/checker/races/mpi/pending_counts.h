/* What is known of this process's pending accesses as a whole. Needs the race lock. */
#pragma once

#include "checker/races/mpi/window.h"

/* False if there is no memory. */
bool pending_start(void);

/* How many accesses of this process's are pending, and how many of those are buffers. */
INTERNAL size_t pending_count, pending_buffers;

INTERNAL struct pending_tally {
    uint32_t *at_rank; /* how many touch each rank's memory */
    uint64_t last_completion;
    struct {
        size_t stores;
        uint64_t first_issued; /* since there was none */
        uint64_t last_issued;
        bool have_met; /* some have been delivered, to be compared with the others */
    } buffers;
} pending_tally;

INLINE void pending_count_at(const struct target *target, const struct pending *pending,
                             int change) {
    pending_count += (size_t)change;
    if (!is_local(pending->kind)) {
        pending_tally.at_rank[target->world_rank] += (uint32_t)change;
        return;
    }
    pending_buffers += (size_t)change;
    pending_tally.buffers.stores += pending->kind == RECORD_STORE ? (size_t)change : 0;
    pending_tally.at_rank[job.rank] += pending->is_in_window ? (uint32_t)change : 0;
}

/* A step for the program's own accesses. Nothing that is issued later merges across it. */
INLINE uint64_t pending_new_step(void) {
    return pending_tally.last_completion = ++thread_states.steps;
}
