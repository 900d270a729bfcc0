/* By itself, so that a thread's record can point to it without bringing in the rest. */
#include "report/python_places.h"

FAST_THREAD_LOCAL _Atomic(const struct python_place *) python_released_at;
