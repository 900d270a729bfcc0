/* A piggyback collective follows one of the program's, on the same communicator. It has the same
 * flow of data, and carries clocks. These functions take the race lock themselves. */
#pragma once

#include "state/call_context.h"
#include "state/comms.h"

/* At either end of the job. */
bool piggybacks_start(void);
void piggybacks_end(void);

/* After a blocking call. */
void piggyback_run(const struct call_context *call, const struct comm *comm);

/* After a nonblocking call, and after `completer` has completed that. */
struct piggyback *piggyback_begin(const struct call_context *call, const struct comm *comm);
void piggyback_finish(struct piggyback *piggyback, enum call completer);
