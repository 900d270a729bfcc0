/* Two threads of each rank add to one counter, each inside its own lock_all epoch.
 *
 * That looks right and is not: an epoch belongs to the process, which may have only one lock_all
 * open on a window. Whenever the threads overlap, the MPI library aborts. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 2, ROUNDS = 10, WORK_US = 20000 };

static MPI_Win win;

static void *count(void *unused) {
    const long one = 1;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Win_lock_all(0, win);
        usleep(WORK_US);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_unlock_all(win);
    }
    return unused;
}

int main(int argc, char **argv) {
    static _Alignas(16) long counter;
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], NULL, count, NULL) != 0)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        usleep(WORK_US / 2); /* so that each run fails in the same way */
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    MPI_Win_free(&win);
    MPI_Finalize();
    if (rank != 0)
        return EXIT_SUCCESS;
    const long expected = (long)ranks * THREADS * ROUNDS;
    printf("counted %ld of %ld\n", counter, expected);
    return counter == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
