/* Threads that lock several windows, while others make and free windows. */
// run: window=none
// run: window=none checks=races
#include "soak/common/load.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 16, MAKERS = 4, LOCKERS = THREADS - MAKERS, COUNTER = 1, TALLY };

static struct window lasting[KINDS];
static pthread_mutex_t turns[KINDS];
static MPI_Comm own_comms[MAKERS];
static bool takes_turns;

static long rounds(void) {
    return scaled(12, 1500);
}

/* The put would race with any that its memory saw as an earlier window's. */
static void make_and_free(int thread) {
    for (long round = 0; round < rounds(); round++) {
        struct window window =
            window_make((enum kind)((round + thread) % KINDS), own_comms[thread]);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window.win);
        MPI_Put(&round, 1, MPI_LONG, peer, cell_at(&window, 0), 1, MPI_LONG, window.win);
        MPI_Win_unlock(peer, window.win);
        CHECK(window_settled(&window, 0) == round);
        window_free(&window);
    }
}

/* An update is lost unless the epoch is exclusive. */
static void increment(const struct window *window) {
    long value = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window->win);
    MPI_Get(&value, 1, MPI_LONG, peer, cell_at(window, COUNTER), 1, MPI_LONG, window->win);
    MPI_Win_flush(peer, window->win);
    value++;
    MPI_Put(&value, 1, MPI_LONG, peer, cell_at(window, COUNTER), 1, MPI_LONG, window->win);
    MPI_Win_unlock(peer, window->win);
}

static void tally(const struct window *window) {
    MPI_Win_lock_all(0, window->win);
    MPI_Accumulate(&one, 1, MPI_LONG, peer, cell_at(window, TALLY), 1, MPI_LONG, MPI_SUM,
                   window->win);
    MPI_Win_unlock_all(window->win);
}

static void lock_and_update(int thread) {
    for (long round = 0; round < rounds(); round++) {
        size_t index = (size_t)(round + thread) % KINDS;
        if (takes_turns)
            pthread_mutex_lock(&turns[index]);
        increment(&lasting[index]);
        tally(&lasting[index]);
        if (takes_turns)
            pthread_mutex_unlock(&turns[index]);
    }
}

static void play(int thread) {
    (thread < MAKERS ? make_and_free : lock_and_update)(thread);
}

static void soak(void) {
    for (int i = 0; i < MAKERS; i++)
        MPI_Comm_dup(WORLD, &own_comms[i]);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        lasting[kind] = window_make(kind, WORLD);
        pthread_mutex_init(&turns[kind], NULL);
    }
    run_threads(THREADS, play);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        CHECK(window_settled(&lasting[kind], COUNTER) == LOCKERS * rounds() / KINDS);
        CHECK(window_settled(&lasting[kind], TALLY) == LOCKERS * rounds() / KINDS);
        window_free(&lasting[kind]);
    }
}

THREADED_SCENARIO(kept_apart_by_the_program) {
    takes_turns = true;
    soak();
}

THREADED_SCENARIO(kept_apart_by_the_serialiser) {
    // expect: error thread-epoch-race anywhere repaired several
    // expect: warning thread-epoch-race anywhere repaired several optional
    soak();
}
