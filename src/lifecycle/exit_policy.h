/* The summary and the exit status, however the process ends. Under `rmaguard run` both are left to
 * the command. */
#pragma once

#include "mpi/library.h"

void exit_policy_start(void);

/* Collective. */
void summarise_at_finalize(void);

/* These return the status to end with, in place of `status`. */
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

/* The same for a communicator, before a call that has drawn an error and may raise one there. */
void intercept_fatal_errors(MPI_Comm comm);

/* After that call, if the job has survived it. Returns `error`. */
int restore_fatal_errors(int error);
