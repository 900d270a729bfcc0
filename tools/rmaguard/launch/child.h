/* The job's command: starting it, passing signals on to it, and waiting for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

/* Says why exec failed with that errno, and returns the status that a shell would. */
int cannot_execute(const char *program, int cause);

/* From here on no catchable signal ends this process, so it always reports and cleans up. */
void child_hold_signals(void);

/* Returns the child's id; or -1 after saying why, and then `*status` is the status to end with. */
pid_t child_start(char **command, int *status);

/* Does not wait. If true, `*status` is as a shell has it. */
bool child_has_ended(pid_t child, int *status);

/* Passes signals on for at most that long. True if the child ended, with a shell's `*status`. */
bool child_wait(pid_t child, double seconds, int *status);

/* Seconds on the clock that child_wait goes by. */
double monotonic_seconds(void);
