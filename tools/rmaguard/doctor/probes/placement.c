/* A window may start at any address and have any size, and data must go where they are sent. */
#include "harness/payload.h"
#include "harness/probe.h"
#include "probes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 64, LONGEST = 64, ARENA = 2 * MARGIN + 2 * LONGEST };

static void put_to_the_right(MPI_Win win, int length) {
    unsigned char data[LONGEST];
    payload_fill(data, (size_t)length, world.rank, 1);
    CALL(Win_set_errhandler, win, MPI_ERRORS_RETURN);
    CALL(Win_fence, 0, win);
    CALL(Put, data, length, MPI_BYTE, world.right, 0, length, MPI_BYTE, win);
    CALL(Win_fence, 0, win);
}

static void check_and_free(MPI_Win win, const unsigned char *base, int length, const char *window) {
    char what[160];
    snprintf(what, sizeof what, "a put to %s", window);
    payload_check(base, (size_t)length, world.left, 1, what);
    unsigned char data[LONGEST] = {0};
    CALL(Get, data, length, MPI_BYTE, world.right, 0, length, MPI_BYTE, win);
    CALL(Win_fence, 0, win);
    snprintf(what, sizeof what, "a get of what it had put to %s", window);
    payload_check(data, (size_t)length, world.rank, 1, what);
    CALL(Win_free, &win);
}

static void check_margins(const unsigned char *arena, int start, const char *window) {
    for (int i = 0; i < ARENA; i++)
        if (arena[i] && (i < start || i >= start + LONGEST))
            fail("a put to %s changed rank %d's memory %d bytes %s the window", window, world.rank,
                 i < start ? start - i : i + 1 - start - LONGEST, i < start ? "before" : "past");
}

void probe_unaligned_base(void) {
    static const int offsets[] = {8, 4, 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        unsigned char *arena = aligned_zeroes(ARENA);
        int start = MARGIN + offsets[i];
        char window[80];
        snprintf(window, sizeof window, "a window created at a multiple of 64 plus %d", offsets[i]);
        MPI_Win win = MPI_WIN_NULL;
        CALL(Win_create, arena + start, LONGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        put_to_the_right(win, LONGEST);
        check_margins(arena, start, window);
        check_and_free(win, arena + start, LONGEST, window);
        free(arena);
    }
    pass("puts and gets were in place on windows at a multiple of 64 plus %d, %d and %d",
         offsets[0], offsets[1], offsets[2]);
}

void probe_odd_sizes(void) {
    static const int sizes[] = {24, 4, 13};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char window[80];
        snprintf(window, sizeof window, "an allocated window of %d bytes a rank", sizes[i]);
        unsigned char *base = NULL;
        MPI_Win win = MPI_WIN_NULL;
        CALL(Win_allocate, sizes[i], 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        memset(base, 0, (size_t)sizes[i]);
        put_to_the_right(win, sizes[i]);
        check_and_free(win, base, sizes[i], window);
    }
    pass("puts and gets were in place on allocated windows of %d, %d and %d bytes a rank", sizes[0],
         sizes[1], sizes[2]);
}
