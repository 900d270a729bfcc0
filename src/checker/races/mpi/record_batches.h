/* Accesses on their way to a rank that keeps its shadow for them itself. A target gets more than a
 * few messages only once it has read all before, so one that is busy elsewhere is not flooded.
 * Needs thread_states_lock. */
#pragma once

#include "checker/races/core/thread_state.h"

/* False if there is no memory. */
bool batches_start(void);

/* False if there is no room, and it is lost. */
bool batches_add(int to, const struct completed_access *access);

/* Sends what there is, as far as its readers keep up. Returns whether all has been received. */
bool batches_send(void);

/* The same without bursts, so that no rank's backlog gets far ahead of another's. */
bool batches_send_evenly(void);

INTERNAL tick batches_due_at;
COLD void batches_exchange(void);

/* Sends and receives every few ticks of this process's time, which keeps the targets' histories
 * short. Needs a call of the program's to be in. */
INLINE void batches_exchange_if_due(void) {
    if (UNLIKELY(thread_states.time >= batches_due_at))
        batches_exchange();
}

/* Sends all for that rank. */
void batches_send_to(int to);

/* Whether that rank has received all. */
bool batches_have_reached(int to);

INTERNAL bool batches_have_grown;         /* set by batches_add, for its reader to clear */
INTERNAL struct batch_queue *busy_queues; /* NULL if there is nothing to send or to wait for */

/* While it is set, adding sends nothing: the thread may have no right to call MPI. */
INTERNAL bool batches_are_held;
