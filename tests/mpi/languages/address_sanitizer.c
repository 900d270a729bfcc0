/* Built with AddressSanitizer, whose runtime refuses to start behind a preloaded library. */
#include "support/operations.h"
#include "support/scenario.h"

// skip: mpich5: AddressSanitizer stops it in MPI_Init

SCENARIO(legal) {
    exercise_operations(LOCK_ALL);
}

SCENARIO(erroneous) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    PUT(peer); // expect: error op-outside-epoch
}
