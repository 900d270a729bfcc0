/* A process between us and the launcher, which adopts whatever that leaves behind. It ends all of
 * it when the launcher exits, when it is told to, and when we die, even of SIGKILL. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How long a launcher gets to end its ranks and remove its files. */
#define KEEPER_GRACE 1.5

struct keeper {
    pid_t process;
    int output; /* the job's stdout and stderr; it ends when all of the job is gone */
};

/* Needs child_hold_signals. False after saying why. */
bool keeper_start(struct keeper *keeper, char **command);

/* Asks it to end the job. Its output must still be read, or the launcher may block. */
void keeper_stop(const struct keeper *keeper);

/* Closes the output and waits. Returns the launcher's status, as a shell would. */
int keeper_finish(const struct keeper *keeper);
