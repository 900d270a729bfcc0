/* Shared windows whose ranks cannot all share memory. */
#pragma once

#include "report/callsite.h"

#include <stdbool.h>

void report_spanning_hosts(struct callsite call, int ranks, int ranks_here, bool served);
