/* Exchanges in which each rank of a group acquires the clocks of all. These functions need the race
 * lock, and leave it to wait. */
#pragma once

#include "checker/races/mpi/window.h"

/* Before the clock is sent in an exchange among that many ranks, and after all are acquired.
 * clock_exchange_conclude returns whether every access of the job is now settled. */
void clock_exchange_prepare(struct thread_state *thread, int ranks);
bool clock_exchange_conclude(struct thread_state *thread, int ranks);

/* Collective, and returns as clock_exchange_conclude does. On a window that spans hosts, its
 * accesses have then all been compared. */
bool exchange_clocks_on_window(struct thread_state *thread, struct race_window *window);

/* Collective. Returns once the accesses that these ranks have sent each other are compared. */
void settle_batches(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                    uint64_t channel);
