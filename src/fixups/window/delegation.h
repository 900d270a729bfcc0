/* Operations that go to the library although their target is on this host, because an obstacle was
 * loaded after the window was made.
 *
 * The ranks cannot agree on that in the middle of an epoch, and need not: the locks and epochs stay
 * ours, and the library's window is over the same memory. On one host it is put in a lock_all epoch
 * that takes no lock, and each call of ours that completes operations flushes it. */
#pragma once

#include "fixups/window/window.h"
#include "state/operation.h"

/* Once the window has its handle. */
void delegation_start(struct shared_window *shared);

/* Why this rank's operations go to the library, if they do. Looks at the objects that were loaded
 * since the last call; until then the fast path is closed. */
enum obstacle delegation_obstacle(struct shared_window *shared);

/* Only a window on one host needs the functions below. */

/* Has the library carry out the operation. */
int delegate(struct call_context *call, const struct operation *operation);

/* As delegate, for an operation with any arguments. It is not atomic with ours. */
int delegate_as_it_is(struct call_context *call);

/* Libraries differ in which datatypes they let an atomic operation have. Shows the library this
 * one's, with no target, and returns the error that it has raised. */
int delegation_try_types(struct shared_window *shared, const struct operation *operation);

/* As hand_to_library in struct window_implementation. */
void delegation_hand_over(struct window *window, bool needs_epoch);
