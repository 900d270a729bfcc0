/* The jobs of communication_test.py. */
#include "support/scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void say_done(void) {
    printf("rank %d is done\n", rank);
    fflush(stdout);
}

/* A message of rmaguard's would come first, or be left over. */
SCENARIO(receives_anything) {
    enum { TAG = 7 };
    int value = -1, is_left_over = 0;
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, peer, TAG, &value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
    CHECK(status.MPI_TAG == TAG && (value + 1) % ranks == rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_left_over, &status);
    CHECK(!is_left_over);
    say_done();
}

SCENARIO(sends_nothing) {
    say_done();
}

SCENARIO(shares_memory) {
    long *others = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_shared_query(win, peer, &size, &unit, &others);
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    CHECK(others[rank] == 1);
    say_done();
}

SCENARIO(survives_a_death) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        raise(SIGKILL);
    while (MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS)
        continue;
}

static void flush_outside_an_epoch(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_flush_all(win);
}

static void finalize(void) {
    MPI_Win_free(&win);
    MPI_Finalize();
}

SCENARIO(skips_exit_handlers) {
    finalize();
    _exit(0);
}

SCENARIO(errs_and_skips_exit_handlers) {
    flush_outside_an_epoch();
    finalize();
    _exit(0);
}

SCENARIO(errs_and_exits_quickly) {
    flush_outside_an_epoch();
    finalize();
    quick_exit(0);
}

static void leave_quietly(int signal_number) {
    (void)signal_number;
    _Exit(0);
}

SCENARIO(errs_and_exits_in_a_handler) {
    flush_outside_an_epoch();
    MPI_Barrier(MPI_COMM_WORLD);
    signal(SIGUSR2, leave_quietly);
    raise(SIGUSR2);
}
