/* Waits and tests, and MPI_Request_get_status. */
#pragma once

#include "state/call_context.h"

call_handler observe_completion;
