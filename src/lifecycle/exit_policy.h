/* Decides the summary and the exit status, however the process ends. Under `rmaguard run` both are
 * left to the command. */
#pragma once

#include <stdbool.h>

/* Installs the crash handler, and the hooks on the exits that run no exit handler. */
void exit_policy_start(void);

/* Whether this process, and not `rmaguard run`, gives the enforced status. */
bool enforces_itself(void);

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
