/* Entries that stand before the wrappers of the commonest calls, once a window is served. Each
 * carries out a correct call on such a window with next to no stack frame, and jumps to the wrapper
 * with any other. They are not used beside an observer, which would miss those calls. */
#pragma once

#include "common/backend.h"
#include "state/window.h"

void shortcuts_prepare(const struct loader *loader);

/* For every window, while it has its handle. */
void shortcuts_add(struct window *window);
void shortcuts_remove(const struct window *window);
