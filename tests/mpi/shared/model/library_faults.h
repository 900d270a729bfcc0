/* Legal programs that the libraries get wrong on their own windows. */
#pragma once

#include "shared/model/plan.h"

bool library_can_do(const struct operation *operation, bool across_hosts);
/* Whether MPI_Pack, which the model relies on, is right for derived types of this element. */
bool library_can_nest(const struct element *element);
/* Changes how the plan synchronises, and not what it leaves behind. */
void avoid_library_hangs(struct plan *plan, bool across_hosts);
