/* Matches the k-th start that names a target with the k-th post there that names the origin.
 *
 * An ordinary epoch is only counted, and the counts are compared when the window goes. Whether a
 * call has MPI_MODE_NOCHECK is told only when that differs from the pair's last call: the first
 * disagreement is always such a change on one side. Everything here needs sync_states_lock. */
#pragma once

#include "checker/matching/sync_state.h"

/* Whether a pair's start with NOCHECK is told to a target on another host. */
static inline bool start_is_sampled(uint64_t number) {
    enum { PERIOD = 61 }; /* a prime, so as not to keep step with the program's own phases */
    return number <= PERIOD || number % PERIOD == 0;
}

/* Before the library's call, which may block. */
void pair_start(struct sync_state *sync, struct callsite call, const struct members *targets,
                bool nocheck);

/* If the start failed. */
void unpair_start(struct sync_state *sync, const struct members *targets);

/* After the library's call. `collectives` grows with each of the thread's collective calls. */
void pair_post(struct sync_state *sync, struct callsite call, const struct members *origins,
               bool nocheck, uint64_t collectives);

/* After MPI_Win_complete, or MPI_Win_wait. `members` is NULL if they are not known. */
void end_pairing(struct sync_state *sync, enum side side, const struct members *members);

/* Before MPI_Win_free, or in MPI_Finalize. */
void close_pairings(struct sync_state *sync, struct callsite call);

void read_assertion(struct sync_state *sync, const struct matching_message *message);

/* `sync` is NULL if the window is long gone. */
void read_final_count(struct sync_state *sync, const struct matching_message *message);
