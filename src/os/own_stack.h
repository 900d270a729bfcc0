/* Runs deep work on a stack of ours. The caller's may be a coroutine's or a signal stack, with
 * little room and no guard page. */
#pragma once

/* The work has 1 MiB. Any thread may call this, also in a signal handler or from such work.
 * Debuggers and unwinders find the way back to the caller. It costs five system calls.
 *
 * Cancellation and signals other than faults wait meanwhile, since a garbage collector's handler
 * would take our stack for the thread's. So the work must return, and should not block. */
void run_on_own_stack(void (*work)(void *context), void *context);

/* For rare work that calls MPI and so may block. Stays on the thread's stack if that has room. */
void run_on_ample_stack(void (*work)(void *context), void *context);
