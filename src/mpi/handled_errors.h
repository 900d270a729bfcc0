/* Newer MPICH returns success from a call whose error handler has returned. A wrapper would then
 * record what did not happen, so the window calls are made to return the handler's code. */
#pragma once

/* Until a program has a handler of its own, calls do not pay for this. */
void handled_errors_start(void);

/* This thread's call has failed. */
void handled_errors_note(int code);
