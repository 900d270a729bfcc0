#pragma once

#include "model/span.h"
#include "model/window.h"

void report_out_of_bounds(struct window *window, struct callsite call, int target, bool writes,
                          const struct span *span);
