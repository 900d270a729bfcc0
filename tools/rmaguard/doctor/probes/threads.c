/* Threads share one lock_all epoch. Each has its own part of the target, and all share a counter.
 */
#include "harness/payload.h"
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>
#include <pthread.h>

enum { THREADS = 3, PART = 192, COUNTER_AT = THREADS * PART };

struct worker {
    pthread_t thread;
    int index;
    MPI_Win win;
    const struct batches *batches;
};

static void *work(void *argument) {
    const struct worker *worker = argument;
    MPI_Win win = worker->win;
    MPI_Aint part = (MPI_Aint)worker->index * PART;
    for (uint64_t round = worker->batches->first; round < worker->batches->end; round++) {
        uint64_t number = round * THREADS + (uint64_t)worker->index;
        uint64_t one = 1;
        unsigned char sent[PART];
        unsigned char fetched[PART] = {0};
        payload_fill(sent, PART, world.rank, number);
        CALL(Put, sent, PART, MPI_BYTE, world.right, part, PART, MPI_BYTE, win);
        CALL(Accumulate, &one, 1, MPI_UINT64_T, world.right, COUNTER_AT, 1, MPI_UINT64_T, MPI_SUM,
             win);
        CALL(Win_flush, world.right, win);
        CALL(Get, fetched, PART, MPI_BYTE, world.right, part, PART, MPI_BYTE, win);
        CALL(Win_flush, world.right, win);
        payload_check(fetched, PART, world.rank, number, "a get of a thread's own put");
    }
    return NULL;
}

/* Returns how many threads could be started. */
static int run_batch(MPI_Win win, const struct batches *batches) {
    struct worker workers[THREADS];
    int started = 0;
    for (; started < THREADS; started++) {
        workers[started] = (struct worker){.index = started, .win = win, .batches = batches};
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    for (int i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    return started;
}

static void check_counter(MPI_Win win, const uint64_t *counter, uint64_t expected) {
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, world.rank, 0, win);
    if (*counter != expected)
        fail("%d threads of rank %d added 1 to a counter %" PRIu64
             " times, and it stands at %" PRIu64,
             THREADS, world.left, expected, *counter);
    CALL(Win_unlock, world.rank, win);
}

void probe_threads(void) {
    if (sum_over_ranks(world.thread_level < MPI_THREAD_MULTIPLE) > 0) {
        skip("it needs MPI_THREAD_MULTIPLE, which the library does not provide");
        return;
    }
    uint64_t *words = NULL;
    MPI_Win win = plain_window(COUNTER_AT + sizeof *words, &words);
    struct batches batches = {0};
    bool lacks_threads = false;
    CALL(Win_lock_all, 0, win);
    while (next_batch(&batches))
        lacks_threads |= run_batch(win, &batches) < THREADS;
    CALL(Win_unlock_all, win);
    lacks_threads = sum_over_ranks(lacks_threads) > 0;
    if (!lacks_threads)
        check_counter(win, &words[COUNTER_AT / sizeof *words], (batches.end - 1) * THREADS);
    CALL(Win_free, &win);
    if (lacks_threads)
        skip("the system refused a rank its threads");
    else
        pass("%d threads a rank each made %" PRIu64 " puts, gets and sums in one epoch", THREADS,
             batches.end - 1);
}
