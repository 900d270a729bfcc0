/* Decides the summary and the exit status, however the process ends. Under `rmaguard run` both are
 * left to the command. */
#pragma once

#include "mpi/library.h"

/* Installs the crash handler, and the hooks on the exits that run no exit handler. */
void exit_policy_start(void);

/* Collective. Prints one summary for the job, and ends the journal. */
void summarise_at_finalize(void);

/* Both print a summary if none is out yet, and return the status to end with. */
int status_at_exit(int status);
int status_at_abort(int status);

/* Makes no MPI call. Prints the summary unless `why` is NULL. */
void summarise_before_watchdog_exit(const char *why);

/* For --halt. */
void halt_at_first_error(void);

_Noreturn void flush_and_abort(int status);

/* What a window gets in place of MPI_ERRORS_ARE_FATAL: that very handler, unless this process must
 * turn the library's abort into the enforced status. */
MPI_Errhandler enforcing_errhandler(void);

/* Gives a communicator such a handler, before a call that has drawn a finding and may raise an
 * error there. The second function undoes that after the call, and returns `error`. */
void intercept_fatal_errors(MPI_Comm comm);
int restore_fatal_errors(int error);
