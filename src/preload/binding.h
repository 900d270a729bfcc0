/* Finds the MPI library and opens its back end, at the first MPI call. */
#pragma once

#include "preload/redirection.h"
#include "preload/routes.h"

/* At load. For `--checks memory` the process may start again here. */
void binding_start(int count, char **arguments);

void bind_routes(struct routes *routes, const struct entry_points *entries, rerouter *reroute);
