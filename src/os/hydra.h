/* Sets the job's exit status under Hydra, MPICH's launcher. When a rank ends without MPI_Finalize,
 * Hydra may put 1 in place of its status, or mix in the signal of a rank that it then kills. Only
 * an abort is passed on as it is, and MPI_Abort is not for signal handlers or a second thread. */
#pragma once

/* Notes the socket to the launcher, if this is Hydra's process. */
void hydra_find(void);

/* Ends the job, unless there is no such socket. Safe in a signal handler. */
void hydra_abort(int status);
