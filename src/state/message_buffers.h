/* The memory that a message or a collective call reads and writes. */
#pragma once

#include "state/call_context.h"
#include "state/comms.h"
#include "state/traffic.h"
#include "state/types/typemap.h"

/* `row` has its address for an offset. */
typedef void message_buffer_visitor(void *context, const struct piece *row);

/* Visits what this rank sends or receives, in the order of the arguments. It leaves out whatever is
 * not significant here, and types that are past a limit. `comm` serves collective calls only. */
void visit_message_buffers(const struct call_context *call, const struct comm *comm,
                           enum direction direction, message_buffer_visitor *visitor,
                           void *context);

/* How many blocks a neighbourhood call on that communicator has. */
int neighbour_count(MPI_Comm comm, int rank, enum direction direction);
