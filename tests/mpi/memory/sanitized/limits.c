/* Where loads and stores go unchecked, the run is incomplete and no race is made up. These are only
 * rebuilt, since the engine would take long and decides none of it. */
#include "memory/common/accesses.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

SCENARIO(too_many_dependences) {
    // run: checks=memory incomplete
    static char a[17];
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task depend(iterator(i = 0 : 17), out : a[i])
    a[0]++;
}

SCENARIO(detached_task) {
    // run: checks=memory incomplete
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
            omp_event_handle_t event = 0;
#pragma omp task detach(event)
            omp_fulfill_event(event);
        }
        LOAD(cells[0]);
    }
}

enum { SCATTERED = 40000, PAGE = 4096 };

static void scatter(long *memory, int count) {
    for (long i = 0; i < count; i++)
        STORE(memory[2 * i], i);
}

static void fetch_to_new_page(void) {
    long *pages = malloc(4L * PAGE);
    GET_INTO(pages[2L * PAGE / sizeof *pages], 0);
    MPI_Win_flush(peer, win);
}

static void outgrow_all_memory(bool fetches_in_region) {
    static long memory[2 * SCATTERED];
    MPI_Win_lock_all(0, win);
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        scatter(memory, SCATTERED);
#pragma omp barrier
#pragma omp master
        if (fetches_in_region)
            fetch_to_new_page();
#pragma omp barrier
    }
    fetch_to_new_page();
    MPI_Win_unlock_all(win);
}

SCENARIO(new_buffer_beside_unwatched_threads) {
    // run: checks=memory race-memory=8 incomplete
    outgrow_all_memory(true);
}

SCENARIO(new_buffer_between_regions) {
    // run: checks=memory race-memory=8
    outgrow_all_memory(false);
}

/* The log has no room for the load that finds the flag, which is after the data. */
SCENARIO(full_log) {
    // run: checks=memory race-memory=1 window=none incomplete
    // expect: note races-capped anywhere several
    enum { DATA = 2 * SCATTERED, FLAG = DATA + 8 };
    static const long data[4] = {1, 2, 3, 4};
    MPI_Win_allocate_shared((FLAG + 1) * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells,
                            &win);
    STORE(cells[FLAG], 0);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        long *theirs = NULL;
        MPI_Win_shared_query(win, peer, &(MPI_Aint){0}, &(int){0}, &theirs);
        MPI_Put(data, 4, MPI_LONG, peer, DATA, 4, MPI_LONG, win);
        MPI_Win_flush(peer, win);
        STORE(theirs[FLAG], 1);
    } else {
        scatter(cells, SCATTERED);
        while (!*(volatile long *)&cells[FLAG])
            continue;
        MPI_Win_sync(win);
        CHECK(cells[DATA] == 1);
    }
    MPI_Win_unlock_all(win);
}

static long shared_buffer;

static void *load_buffer(void *unused) {
    LOAD(shared_buffer); // site: load
    return unused;
}

/* Threads that have been joined leave their clock entries to later ones, so the sixteenth does not
 * share the main thread's. */
SCENARIO(many_threads_in_turn) {
    // run: checks=memory
    // expect: error result-buffer-accessed at=load
    MPI_Win_lock_all(0, win);
    for (int i = 1; i < 40; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, load_buffer, NULL) == 0);
        if (i != 15)
            pthread_join(thread, NULL);
        usleep(i == 15 ? 50000 : 0);
        GET_INTO(shared_buffer, 0);
        MPI_Win_flush(peer, win);
        if (i == 15)
            pthread_join(thread, NULL);
    }
    MPI_Win_unlock_all(win);
}
