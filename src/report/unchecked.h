/* A process that cannot be checked runs as it would without us, but must not seem checked. */
#pragma once

#include <stdbool.h>

/* Only the first call counts. */
void unchecked_start(const char *mpi, const char *reason);

/* For a process that starts a session, and may yet call MPI_Init. */
void unchecked_for_now(const char *mpi, const char *reason);

/* Takes unchecked_for_now back. False if it is too late, since unchecked_start has been called. */
bool unchecked_withdraw(void);

int unchecked_exit_status(int status);
