/* Legal programs that MPICH 4.0.2 or Open MPI 4.1 gets wrong on its own windows. */
#pragma once

#include "shared/model/plan.h"

bool library_can_do(const struct operation *operation, bool across_hosts);
/* Changes how the plan synchronises, and not what it leaves behind. */
void avoid_library_hangs(struct plan *plan, bool across_hosts);
