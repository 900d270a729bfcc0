/* Collective exchanges of clocks: among a window's ranks, and in a piggyback collective after each
 * of the program's. */
#pragma once

#include "checker/races/mpi/window.h"
#include "state/comms.h"

/* These two need the race lock, and leave it to wait. NULL if the clock has not come in time. */
struct clock_message *await_clock_from(int from, uint64_t channel, enum window_tag tag,
                                       uint64_t timeout_ns);

/* Returns whether every access of the job is now settled. On a window that spans hosts, its
 * accesses have then all been compared. */
bool exchange_clocks_on_window(struct thread_state *thread, struct race_window *window);

/* At either end of the job. These and the rest take the race lock themselves. */
bool piggybacks_start(void);
void piggybacks_end(void);

/* After a blocking call. */
void piggyback_run(const struct call_context *call, const struct comm *comm);

/* After a nonblocking call, and after `completer` has completed that. */
struct piggyback *piggyback_begin(const struct call_context *call, const struct comm *comm);
void piggyback_finish(struct piggyback *piggyback, enum call completer);
