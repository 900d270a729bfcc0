/* Times threads that lock one window as fast as they can, in nanoseconds for one epoch. Natively
 * each epoch is inside the program's own mutex; with rmaguard there is only the serialiser. */
#include "sides.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_THREADS = 8, SAMPLE_MICROSECONDS = 30000 };
enum kind { EXCLUSIVE, SHARED, ALL, KINDS };
static const char *const kind_names[] = {"exclusive", "shared", "lock-all"};

static MPI_Win win;
static enum kind kind;
static int thread_count;
static const struct side *mpi;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(128) atomic_bool running;
static _Alignas(128) atomic_long epochs;

static void one_epoch(void) {
    static const long one = 1;
    if (kind == ALL)
        mpi->Win_lock_all(0, win);
    else
        mpi->Win_lock(kind == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
    mpi->Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
    if (kind == ALL)
        mpi->Win_unlock_all(win);
    else
        mpi->Win_unlock(0, win);
}

static void *work(void *unused) {
    long done = 0;
    for (; running; done++) {
        if (mpi == &native)
            pthread_mutex_lock(&mutex);
        one_epoch();
        if (mpi == &native)
            pthread_mutex_unlock(&mutex);
    }
    epochs += done;
    return unused;
}

static double sample(const struct side *side) {
    mpi = side;
    pthread_t threads[MOST_THREADS];
    long before = epochs;
    running = true;
    double start = MPI_Wtime();
    for (int i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    usleep(SAMPLE_MICROSECONDS);
    running = false;
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return (MPI_Wtime() - start) / (double)(epochs - before) * 1e9;
}

int main(void) {
    int provided = 0;
    long *counter = NULL;
    find_sides();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Win_allocate(64, sizeof(long), MPI_INFO_NULL, MPI_COMM_SELF, &counter, &win);
    *counter = 0;
    for (kind = 0; kind < KINDS; kind++) {
        for (thread_count = 2; thread_count <= MOST_THREADS; thread_count *= 4) {
            char name[32];
            snprintf(name, sizeof name, "%s-%d", kind_names[kind], thread_count);
            compare_sides(name, sample);
        }
    }
    bool lost_updates = *counter != epochs;
    MPI_Win_free(&win);
    MPI_Finalize();
    return lost_updates;
}
