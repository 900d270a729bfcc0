/* Shared windows whose ranks cannot all share memory, or that we cannot serve. */
#pragma once

#include "state/window.h"

void report_spanning_hosts(struct callsite call, int ranks, int ranks_here, bool served);

/* `window` is NULL at creation; otherwise only this rank's further operations are meant. */
void report_not_served(struct window *window, struct callsite call, const char *reason);
