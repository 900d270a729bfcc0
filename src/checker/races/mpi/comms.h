/* The race detector needs the members of every communicator, also of those that have no id, such as
 * an intercommunicator. Those get their record here, at their first use. */
#pragma once

#include "state/call_context.h"
#include "state/comms.h"

call_handler observe_comm_free;

/* The record lasts as long as the communicator. NULL for a null handle. May take the race lock. */
const struct comm *describe_comm(MPI_Comm handle);

/* What both sides of a message label its clock with. Communicators without one share 0. */
INLINE uint64_t channel_of(const struct comm *comm) {
    return comm->counts_messages ? comm->id : 0;
}
