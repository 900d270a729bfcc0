/* A process between us and the launcher, which adopts whatever that leaves behind. The supervisor
 * ends all of that when the launcher exits, when it is told to, and when we die, even of SIGKILL.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How long a launcher gets to end its ranks and remove its files. */
#define SUPERVISOR_GRACE 1.5

struct supervisor {
    pid_t process;
    int output; /* the job's stdout and stderr; it ends when all of the job is gone */
};

/* Needs child_hold_signals. False after saying why. */
bool supervisor_start(struct supervisor *supervisor, char **command);

/* Asks the supervisor to end the job. The output must still be read, or the launcher may block. */
void supervisor_stop(const struct supervisor *supervisor);

/* Closes the output and waits. Returns the launcher's status, as a shell would. */
int supervisor_finish(const struct supervisor *supervisor);
