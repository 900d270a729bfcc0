/* Turns this process's addresses into frames. Not thread-safe, as libdw is not. */
#pragma once

#include "report/finding.h"

/* Before each description. Without debug information, a place is a module and an offset. */
void symbols_begin(bool reads_debug_info);

/* Describes the place of the site `address`: one frame, then one for each function that it is
 * inlined into. Returns how many, at least one. */
size_t symbols_describe(const void *address, struct frame *frames, size_t capacity);
