/* The program's error handlers may throw, jump or call MPI. So where a failed call has something to
 * undo, its handler runs only after that. */
#pragma once

#include "mpi/library.h"

COLD int run_put_off_handler(int error);

/* The last step of a lock, unlock, fence, post or start. Returns the error to give the program. */
INLINE int then_handle(int error) {
    return LIKELY(error == MPI_SUCCESS) ? MPI_SUCCESS : run_put_off_handler(error);
}
