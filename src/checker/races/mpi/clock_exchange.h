/* Where all of a group learn all that any of them knew. These need the guard, and leave it to wait.
 */
#pragma once

#include "checker/races/mpi/window.h"

/* Before the clock is taken for a meeting of that many ranks; and after all have been joined.
 * The second returns whether every access of the job is now settled, as exchange_clocks_on_window
 * does. */
void clock_exchange_prepare(struct thread_state *thread, int ranks);
bool clock_exchange_conclude(struct thread_state *thread, int ranks);

/* Collective. On a window that spans hosts, its accesses have then all been compared. */
bool exchange_clocks_on_window(struct thread_state *thread, struct race_window *window);

/* Collective. Only the latter, for the ranks of a communicator. */
void settle_batches(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                    uint64_t channel);
