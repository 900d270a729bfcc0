/* Finds out whether a target has attached what an operation reaches. Each rank lists its regions:
 * in the node segment for its own host, and in a directory for the others. */
#pragma once

#include "state/operands.h"
#include "state/window_implementation.h"

/* The window has a region that could not be listed, so origins must not judge by its list. */
void dynamic_give_up(struct window *window);

/* Tells origins how far this rank has come: before its fence or post, and after its wait. */
void dynamic_note_progress(struct window *window, int fences, bool is_posted);

/* The fast path, for a target on this host and one region. When it says no, call the other. */
bool is_attached_here(const struct window *window, int target, int64_t first, int64_t end);

/* Returns false if the target has not attached it. */
bool check_attached(struct window *window, struct callsite call, const struct operands *operands);
