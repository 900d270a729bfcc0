/* Many windows, one after another and at once. */
// run: window=none
// run: window=none checks=races
#include "soak/common/allocator.h"
#include "soak/common/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static long handles_reused;

static void cycle(long count) {
    MPI_Win last = MPI_WIN_NULL;
    for (long i = 0; i < count; i++) {
        struct window window = window_make((enum kind)(i % KINDS), WORLD);
        handles_reused += window.win == last;
        last = window.win;
        window_exercise(&window);
        CHECK(window_settled(&window, 0) == ADDED_BY_EXERCISE);
        window_free(&window);
    }
}

/* The first cycles fill the caches, which are bounded. The least of several readings leaves out
 * what was on its way. */
static long heap_after(long cycles) {
    long least = 0;
    cycle(cycles);
    for (int i = 0; i < 4; i++) {
        cycle(KINDS);
        long now = own_heap_in_use();
        least = i == 0 || now < least ? now : least;
    }
    return least;
}

SCENARIO(cycles_take_no_memory) {
    const long cycles = scaled(200, 100000);
    long heaps[2] = {0};
    for (volatile int round = 0; round < 2; round++) /* one call, since each stack is kept */
        heaps[round] = heap_after(round ? cycles : scaled(100, 5000));
    const long before = heaps[0];
    const long growth = heaps[1] - before;
    fprintf(stderr, "rank %d: the heap grew by %ld bytes in %ld cycles, with %ld handles reused\n",
            rank, growth, cycles, handles_reused);
    CHECK(before > 0 && growth < scaled(16 << 10, 256 << 10));
}

/* Each keeps its own epochs and bounds. They are not freed in the order of their making. */
SCENARIO(many_are_alive) {
    const long count = scaled(100, 1000);
    struct window *windows = calloc((size_t)count, sizeof *windows);
    for (long i = 0; i < count; i++) {
        windows[i] = window_make((enum kind)(i % KINDS), WORLD);
        window_exercise(&windows[i]);
    }
    MPI_Barrier(WORLD);
    for (long i = 1; i < count; i++)
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, windows[i].win);
    MPI_Win_set_errhandler(windows[0].win, MPI_ERRORS_RETURN);
    MPI_Win_unlock(peer, windows[0].win); // expect: error unlock-without-lock
    for (long i = 1; i < count; i++)
        MPI_Win_unlock(peer, windows[i].win);
    for (long i = 0; i < count; i++) {
        struct window *window = &windows[i * 7 % count];
        CHECK(window_settled(window, 0) == ADDED_BY_EXERCISE);
        window_free(window);
    }
    free(windows);
}

/* The races level copies a window's first bytes at each fence, and here each try faults. */
SCENARIO(over_a_file_that_grows_later) {
    // run: window=none checks=races
    enum { SIZE = 1 << 16 };
    int file = fileno(tmpfile());
    cells = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    MPI_Win_create(cells, SIZE, sizeof(long), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Win_fence(0, win);
    CHECK(ftruncate(file, SIZE) == 0);
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(cells[peer] == 1);
}
