/* The implementation of a shared window that spans hosts. The library's synchronisation comes
 * first. But that knows nothing of direct access, and may return before access is granted, so ours
 * is added for the ranks of this host. */
#pragma once

#include "state/window_implementation.h"

/* As implementation_create. `host_comm` has this host's ranks in order, and is freed. */
int across_hosts_create(struct call_context *call, const struct window_request *request,
                        MPI_Comm host_comm);
