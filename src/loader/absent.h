/* A program may test a weak reference to see whether its MPI has a call, as mpi4py does. It must
 * not be misled by our exporting them all. */
#pragma once

#include "base/calls.h"

/* In the objects that are loaded now. */
void hide_absent_calls(const bool is_absent[CALL_COUNT]);
