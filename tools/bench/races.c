/* What the search for races costs where accesses are scattered, so that no records merge. Times are
 * nanoseconds of CPU time for one operation. A rank keeps to cells of its own, so nothing races.
 *
 *   races busy CASE...            every rank, to all others in turn, with a flush after each
 *   races epoch CASE COUNT...     COUNT operations of rank 0 under one lock
 *   races lifelong CELLS COUNT    the peak of resident KiB after each tenfold, up to COUNT
 *                                 operations of all ranks under one lock_all; needs no preload */
#include "sides.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* An odd step visits every one of a power of two of cells. A cell is followed by a gap. */
enum { STEP = 40503, SPACING = 2, BUSY_CELLS = 64, BUSY_ROUNDS = 1024, REPEATS = 5, BATCH = 16 };

enum kind { PUT, GET, ADD, FETCH_ADD, KINDS };

static const char *const kind_names[KINDS] = {"put", "get", "add", "fetch-add"};
static enum kind timed;
static int rank;
static int ranks;
static long cells; /* of each rank at each target */
static long *results;
static MPI_Win win;

/* Many ranks on few cores must yield while they wait, but Open MPI then yields in every flush. */
static bool keeps_core;

__attribute__((visibility("default"))) int sched_yield(void) {
    return keeps_core ? 0 : (int)syscall(SYS_sched_yield);
}

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static enum kind kind_named(const char *name) {
    for (enum kind kind = PUT; kind < KINDS; kind++)
        if (strcmp(name, kind_names[kind]) == 0)
            return kind;
    fprintf(stderr, "races: there is no case %s\n", name);
    exit(2);
}

static void open_window(long cell_count) {
    cells = cell_count;
    size_t bytes = (size_t)cells * SPACING * sizeof(long);
    long *base = NULL;
    results = calloc(1, bytes);
    MPI_Win_allocate((MPI_Aint)bytes * ranks, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                     &win);
    memset(base, 0, bytes * (size_t)ranks);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void close_window(void) {
    MPI_Win_free(&win);
    free(results);
}

static void operate(const struct side *mpi, enum kind kind, int target, long number) {
    static const long one = 1;
    long cell = (number * STEP & (cells - 1)) * SPACING;
    MPI_Aint place = rank * cells * SPACING + cell;
    if (kind == PUT)
        mpi->Put(&one, 1, MPI_LONG, target, place, 1, MPI_LONG, win);
    else if (kind == GET)
        mpi->Get(&results[cell], 1, MPI_LONG, target, place, 1, MPI_LONG, win);
    else if (kind == ADD)
        mpi->Accumulate(&one, 1, MPI_LONG, target, place, 1, MPI_LONG, MPI_SUM, win);
    else
        mpi->Fetch_and_op(&one, &results[cell], MPI_LONG, target, place, MPI_SUM, win);
}

static double busy_sample(const struct side *mpi) {
    mpi->Win_lock_all(0, win);
    keeps_core = true;
    double start = cpu_nanoseconds();
    for (int round = 0; round < BUSY_ROUNDS; round++) {
        int target = (rank + 1 + round % (ranks - 1)) % ranks;
        operate(mpi, timed, target, round / (ranks - 1));
        mpi->Win_flush(target, win);
    }
    double spent = cpu_nanoseconds() - start;
    keeps_core = false;
    mpi->Win_unlock_all(win);
    return spent / BUSY_ROUNDS;
}

static void busy(char **names) {
    find_sides();
    for (; *names; names++) {
        timed = kind_named(*names);
        open_window(BUSY_CELLS);
        compare_sides(rank == 0 ? *names : NULL, busy_sample);
        close_window();
    }
}

static double epoch_sample(const struct side *mpi) {
    double start = cpu_nanoseconds();
    mpi->Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    for (long number = 0; number < cells; number++)
        operate(mpi, timed, 1, number);
    mpi->Win_unlock(1, win);
    return (cpu_nanoseconds() - start) / (double)cells;
}

static void epochs(const char *name, char **counts) {
    find_sides();
    timed = kind_named(name);
    for (; *counts; counts++) {
        open_window(strtol(*counts, NULL, 10));
        double least[2] = {0};
        for (int turn = 0; rank == 0 && turn < 2 * REPEATS; turn++) {
            double spent = epoch_sample(turn % 2 ? &guarded : &native);
            if (turn < 2 || spent < least[turn % 2])
                least[turn % 2] = spent;
        }
        if (rank == 0)
            printf("%ld/native %.1f\n%ld/guarded %.1f\n", cells, least[0], cells, least[1]);
        close_window();
    }
}

/* getrusage would count what the process was before its exec. */
static long peak_kib(void) {
    static const char label[] = "VmHWM:";
    char line[256];
    long peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            peak = strtol(line + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return peak;
}

/* The ranks do not meet until the end, so nothing retires. */
static void lifelong(long cell_count, long count) {
    enum { FIRST_MARK = 1000, MOST_MARKS = 16 };
    const struct side linked = {.Put = MPI_Put,
                                .Get = MPI_Get,
                                .Accumulate = MPI_Accumulate,
                                .Fetch_and_op = MPI_Fetch_and_op};
    long peaks[MOST_MARKS];
    int marks = 0;
    int target = (rank + 1) % ranks;
    open_window(cell_count);
    MPI_Win_lock_all(0, win);
    for (long number = 0, mark = FIRST_MARK; mark <= count && marks < MOST_MARKS; mark *= 10) {
        for (; number < mark / ranks; number++) {
            /* A cell meets another kind each time round. */
            operate(&linked, (enum kind)((number + number / cells) % KINDS), target, number);
            if (number % BATCH == BATCH - 1)
                MPI_Win_flush(target, win);
        }
        peaks[marks++] = peak_kib();
    }
    MPI_Win_unlock_all(win);
    MPI_Allreduce(MPI_IN_PLACE, peaks, marks, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    for (long i = 0, mark = FIRST_MARK; rank == 0 && i < marks; i++, mark *= 10)
        printf("%ld %ld\n", mark, peaks[i]);
    close_window();
}

int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *mode = argc > 2 && ranks > 1 ? argv[1] : "";
    bool is_usable = true;
    if (strcmp(mode, "busy") == 0)
        busy(argv + 2);
    else if (strcmp(mode, "epoch") == 0)
        epochs(argv[2], argv + 3);
    else if (strcmp(mode, "lifelong") == 0 && argc == 4)
        lifelong(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    else
        is_usable = false;
    if (!is_usable && rank == 0)
        fputs("usage, on 2 ranks or more: races busy CASE... | epoch CASE COUNT... | "
              "lifelong CELLS COUNT\n",
              stderr);
    MPI_Finalize();
    return is_usable ? 0 : 2;
}
