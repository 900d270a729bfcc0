/* Thread-local variables, of which two tasks share a copy only if one thread runs them in turn. */
#pragma once

#include "checker/races/core/shadow.h"

/* Whether the race is between two such tasks, and so is none. Needs the race lock. */
bool race_is_in_threadprivate(const struct race *race, const struct access_record *later);
