/* What a window costs to make and to keep, and what starting MPI costs, as ranks are added.
 * usage: windows start | windows uniform|uneven|shared|served */
#include "sides.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { KEPT = 8, ROOM = 4096 };

static const char *kind;
static int rank, ranks;
static _Alignas(ROOM) char memory[KEPT][ROOM];

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static MPI_Win make(const struct side *side, int index) {
    MPI_Aint size = strcmp(kind, "uneven") == 0 && rank % 2 ? ROOM / 2 : ROOM;
    MPI_Win win;
    void *base = NULL;
    if (strcmp(kind, "shared") == 0)
        side->Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    else if (strcmp(kind, "served") == 0)
        side->Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    else
        side->Win_create(memory[index], size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    return win;
}

static double make_and_free(const struct side *side) {
    native.Barrier(MPI_COMM_WORLD);
    double start = now_ns();
    MPI_Win win = make(side, 0);
    side->Win_free(&win);
    return now_ns() - start;
}

static double heap_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Each has been used with the next rank. */
static double bytes_to_keep(const struct side *side) {
    MPI_Win wins[KEPT];
    const int next = (rank + 1) % ranks;
    double before = heap_in_use();
    for (int i = 0; i < KEPT; i++) {
        wins[i] = make(side, i);
        side->Win_lock(MPI_LOCK_SHARED, next, 0, wins[i]);
        side->Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, wins[i]);
        side->Win_unlock(next, wins[i]);
    }
    native.Barrier(MPI_COMM_WORLD);
    double bytes = (heap_in_use() - before) / KEPT;
    for (int i = 0; i < KEPT; i++)
        side->Win_free(&wins[i]);
    return bytes;
}

/* With or without the preload. */
static void report_start(double started) {
    struct rusage usage;
    MPI_Finalize();
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("ns %f\nkib %ld\n", now_ns() - started, usage.ru_maxrss);
}

int main(int argc, char **argv) {
    double started = now_ns();
    kind = argc == 2 ? argv[1] : "start";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(kind, "start") == 0) {
        report_start(started);
        return 0;
    }
    find_sides();
    bytes_to_keep(&guarded); /* Pools fill, ours and the library's. */
    double native_bytes = bytes_to_keep(&native);
    double guarded_bytes = bytes_to_keep(&guarded);
    if (rank == 0)
        printf("bytes/native %f\nbytes/guarded %f\n", native_bytes, guarded_bytes);
    compare_sides(rank == 0 ? "cycle" : NULL, make_and_free);
    MPI_Finalize();
    return 0;
}
