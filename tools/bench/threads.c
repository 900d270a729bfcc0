/* Times threads that lock one window as fast as they can. Prints "CASE NANOSECONDS" per epoch.
 *
 *   threads mutex|bare
 *
 * With "mutex" each epoch is inside the program's own mutex; "bare" needs rmaguard. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 8, SAMPLE_MICROSECONDS = 150000 };
enum kind { EXCLUSIVE, SHARED, ALL, KINDS };
static const char *const kind_names[] = {"exclusive", "shared", "lock-all"};

static MPI_Win win;
static enum kind kind;
static bool with_mutex;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(128) atomic_bool running;
static _Alignas(128) atomic_long epochs;

static void one_epoch(void) {
    static const long one = 1;
    if (kind == ALL)
        MPI_Win_lock_all(0, win);
    else
        MPI_Win_lock(kind == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
    if (kind == ALL)
        MPI_Win_unlock_all(win);
    else
        MPI_Win_unlock(0, win);
}

static void *work(void *unused) {
    long done = 0;
    for (; running; done++) {
        if (with_mutex)
            pthread_mutex_lock(&mutex);
        one_epoch();
        if (with_mutex)
            pthread_mutex_unlock(&mutex);
    }
    epochs += done;
    return unused;
}

static double nanoseconds_per_epoch(int thread_count) {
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

int main(int argc, char **argv) {
    int provided = 0;
    long *counter = NULL;
    with_mutex = argc > 1 && strcmp(argv[1], "mutex") == 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Win_allocate(64, sizeof(long), MPI_INFO_NULL, MPI_COMM_SELF, &counter, &win);
    *counter = 0;
    for (kind = 0; kind < KINDS; kind++) {
        nanoseconds_per_epoch(2); /* The first overlap is reported, which is not what we time. */
        for (int threads = 2; threads <= MOST_THREADS; threads *= 4)
            printf("%s-%d %.2f\n", kind_names[kind], threads, nanoseconds_per_epoch(threads));
    }
    bool lost_updates = *counter != epochs;
    MPI_Win_free(&win);
    MPI_Finalize();
    return lost_updates;
}
