/* An MPI job that takes the steps that its arguments name, in order. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ABORT_STATUS = 9, FAIL_STATUS = 5 };

static void put(MPI_Win window) {
    static const long value = 1;
    MPI_Put(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window); /* the put */
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long *base = NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(2 * sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);

    int status = 0;
    for (char **step = argv + 1; *step; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (strcmp(*step, "right") == 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
            put(window);
            MPI_Win_unlock(0, window);
        } else if (strcmp(*step, "wrong") == 0) {
            put(window);
        } else if (strcmp(*step, "speak") == 0 && rank == 0) {
            puts("spoken");
            fflush(stdout);
        } else if (strcmp(*step, "hang") == 0) {
            pause();
        } else if (strcmp(*step, "abort") == 0) {
            MPI_Abort(MPI_COMM_WORLD, ABORT_STATUS);
        } else if (strcmp(*step, "fail") == 0) {
            status = FAIL_STATUS;
        }
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return status;
}
