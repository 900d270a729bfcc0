/* Libraries keep files in /dev/shm until MPI_Finalize, which a job that is ended never reaches. */
#pragma once

/* Removes those that this process has mapped. Safe in a signal handler. */
void remove_segments(void);
