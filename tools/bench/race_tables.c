/* Fills one table of the search for races with COUNT entries and empties it, on 2 ranks. Prints the
 * nanoseconds of rank 0's CPU time for one entry, the least of a few rounds.
 *
 *   race_tables TABLE COUNT */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

enum { ROUNDS = 3, SPACING = 2, LINE = 8, LONGEST = 501 };

static const long one = 1;
static int peer;
static int count;
static MPI_Win win;
static long *cells;
static long *results;
static MPI_Request *all;

static void exchange(int source, int tags, bool is_reversed) {
    for (int i = 0; i < count; i++)
        MPI_Irecv(&results[i], 1, MPI_LONG, source, i % tags, WORLD, &all[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < count; i++)
        MPI_Send(&one, 1, MPI_LONG, peer, i % tags, WORLD);
    for (int i = 0; i < count; i++)
        MPI_Wait(&all[is_reversed ? count - 1 - i : i], MPI_STATUS_IGNORE);
}

static void receives(void) {
    exchange(peer, count, false);
}

static void reversed(void) {
    exchange(peer, count, true);
}

static void one_tag(void) {
    exchange(peer, 1, true);
}

static void wildcards(void) {
    exchange(MPI_ANY_SOURCE, 1, true);
}

static void unreceived(void) {
    for (int i = 0; i < count; i++)
        MPI_Isend(&one, 1, MPI_LONG, peer, 0, WORLD, &all[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < count; i++)
        MPI_Recv(results, 1, MPI_LONG, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_Wait(&all[i], MPI_STATUS_IGNORE);
}

static void requests(void) {
    for (long i = 0; i < count; i++)
        MPI_Rget(&results[i * SPACING], 1, MPI_LONG, !peer, i, 1, MPI_LONG, win, &all[i]);
    for (int i = 0; i < count; i++)
        MPI_Wait(&all[i], MPI_STATUS_IGNORE);
}

static void scattered_puts(void) {
    for (long i = 0; i < count; i++)
        MPI_Put(&one, 1, MPI_LONG, !peer, i * SPACING, 1, MPI_LONG, win);
}

static void scattered_gets(void) {
    for (long i = 0; i < count; i++)
        MPI_Get(&results[i * SPACING], 1, MPI_LONG, !peer, i * SPACING, 1, MPI_LONG, win);
}

static void flags(void) {
    for (long i = 0; i < count; i++) {
        MPI_Fetch_and_op(&one, results, MPI_LONG, !peer, i * LINE, MPI_SUM, win);
        MPI_Win_flush(!peer, win);
    }
}

/* On two hosts, each put replaces a record that a late one might still race with. */
static void replaced(void) {
    for (int i = 0; i < 2 * count; i++) {
        const int length = 1 + i % LONGEST % count;
        if (i % 2 == peer) {
            MPI_Recv(NULL, 0, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Put(results, length, MPI_LONG, 0, 0, length, MPI_LONG, win);
        MPI_Win_flush(0, win);
        MPI_Send(NULL, 0, MPI_INT, peer, 0, WORLD);
    }
}

static void stores(void) {
    for (long i = 0; i < count; i++)
        ((volatile long *)cells)[i * SPACING] = i;
}

static void windows(void) {
    MPI_Win *made = (void *)results;
    for (int i = 0; i < count; i++)
        MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &made[i]);
    for (int i = 0; i < count; i++)
        MPI_Win_free(&made[i]);
}

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double least_time(void (*fill)(void)) {
    double least = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_nanoseconds();
        fill();
        MPI_Win_flush_all(win);
        MPI_Barrier(WORLD);
        double spent = cpu_nanoseconds() - start;
        least = round == 0 || spent < least ? spent : least;
    }
    return least;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*fill)(void);
    } tables[] = {{"receives", receives},   {"reversed", reversed},     {"one-tag", one_tag},
                  {"wildcards", wildcards}, {"unreceived", unreceived}, {"requests", requests},
                  {"puts", scattered_puts}, {"gets", scattered_gets},   {"flags", flags},
                  {"stores", stores},       {"windows", windows},       {"replaced", replaced}};
    void (*fill)(void) = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof tables / sizeof tables[0]; i++)
        fill = strcmp(argv[1], tables[i].name) == 0 ? tables[i].fill : fill;
    count = fill ? (int)strtol(argv[2], NULL, 10) : 0;
    if (count <= 0) {
        fputs("usage: race_tables TABLE COUNT\n", stderr);
        return 2;
    }
    results = calloc((size_t)count, SPACING * sizeof *results);
    all = calloc((size_t)count, sizeof(MPI_Request));
    if (!results || !all)
        abort();
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    peer = !rank;
    MPI_Win_allocate((MPI_Aint)count * LINE * (MPI_Aint)sizeof *cells, sizeof *cells, MPI_INFO_NULL,
                     WORLD, &cells, &win);
    MPI_Win_lock_all(0, win);
    double spent = least_time(fill);
    if (rank == 0)
        printf("entry %.1f\n", spent / count);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
