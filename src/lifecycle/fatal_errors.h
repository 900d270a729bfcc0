/* Handlers that stand in for MPI_ERRORS_ARE_FATAL. They explain the error, and turn the library's
 * abort into the enforced status if this process must; otherwise the library aborts as it would. */
#pragma once

#include "state/window_implementation.h"

/* What a window gets in place of MPI_ERRORS_ARE_FATAL: that very handler if checks and fixups are
 * off. */
MPI_Errhandler own_fatal_errhandler(void);

/* For a new window. */
void intercept_fatal_errors_of(const struct window *window);

/* Gives a communicator such a handler, before a window call that may raise an error there. The
 * second function undoes that after the call, and returns `error`. */
void intercept_fatal_errors(MPI_Comm comm);
int restore_fatal_errors(int error);
