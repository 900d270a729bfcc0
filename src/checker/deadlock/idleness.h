/* Whether this process does anything at all, for a job that hangs in a way that proves nothing. */
#pragma once

#include "state/activity.h"

/* Since when no thread has entered or left a call, or worked outside one; 0 if one has just done
 * so. Call it at each tick. Needs activities_lock. */
uint64_t idle_since(const struct activity *activities, uint64_t now);
