/* The program's error handlers may throw, jump or call MPI. So where a failed call has something to
 * undo, its handler runs only after that. */
#pragma once

#include "mpi/library.h"

/* The function to give the library in place of the program's. */
any_function error_handler_for(any_function function);

COLD int run_deferred_handler(int error);

/* The last step of a lock, unlock, fence, post or start. Returns the error to give the program. */
INLINE int handle_any_error(int error) {
    return LIKELY(error == MPI_SUCCESS) ? MPI_SUCCESS : run_deferred_handler(error);
}
