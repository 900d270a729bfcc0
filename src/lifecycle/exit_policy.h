/* The summary and the exit status, however the process ends. Under `rmaguard run` both are left to
 * the command. */
#pragma once

#include "mpi/library.h"

void verdict_start(void);

/* Collective. */
void verdict_at_finalize(void);

/* These return the status to end with, in place of `status`. */
int verdict_at_exit(int status);
int verdict_before_abort(int status);

/* Makes no MPI call. Prints the summary unless `why` is NULL. */
void verdict_before_deadlock_exit(const char *why);

/* For --halt. */
void verdict_halt(void);

_Noreturn void verdict_abort(int status);

/* What a window gets in place of MPI_ERRORS_ARE_FATAL: that very handler, unless this process must
 * turn the library's abort into the enforced status. */
MPI_Errhandler verdict_fatal_handler(void);

/* The same for a communicator, before a call that has drawn an error and may raise one there. */
void verdict_guard_comm(MPI_Comm comm);

/* After that call, if the job has survived it. Returns `error`. */
int verdict_unguard_comms(int error);
