/* A process that cannot be checked runs as it would without us, but must not seem checked. */
#pragma once

/* Only the first call counts. */
void unchecked_start(const char *mpi, const char *reason);

int unchecked_exit_status(int status);
