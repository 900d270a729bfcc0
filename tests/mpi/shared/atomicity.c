/* Accumulates of every size are atomic with each other, element by element, and stay in order. */
#include "support/threads.h"

#include <string.h>

// run: window=shared ranks=3
// run: window=allocate ranks=3
// run: window=shared ranks=4 hosts=2
// expect: note shared-not-shareable repaired at=shared_window across-hosts

enum { THREADS = 3, WAYS = 4, LOCAL_ROUNDS = 40000, REMOTE_ROUNDS = 120 };

static MPI_Datatype element, every_other;
static int rounds, length;
static MPI_Aint start;
static _Alignas(16) unsigned char ones[CELLS * sizeof(long)];

/* On one host, enough for the ranks to overlap for many time slices. */
static int rounds_here(void) {
    int ranks_here = 0;
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &ranks_here);
    MPI_Comm_free(&host);
    return ranks_here == ranks ? LOCAL_ROUNDS : REMOTE_ROUNDS;
}

/* Each way adds one to the first element, and all but the first way to others too. */
static void add_in_turns(int thread) {
    unsigned char old[sizeof ones];
    for (int i = 0; i < rounds; i++) {
        const int way = (rank + thread + i) % WAYS;
        if (way == 0)
            MPI_Fetch_and_op(ones, old, element, 0, start, MPI_SUM, win);
        else if (way == 1)
            MPI_Accumulate(ones, length, element, 0, start, length, element, MPI_SUM, win);
        else if (way == 2)
            MPI_Accumulate(ones, length / 2, element, 0, start, 1, every_other, MPI_SUM, win);
        else
            MPI_Get_accumulate(ones, 2, element, old, 2, element, 0, start, 2, element, MPI_SUM,
                               win);
        MPI_Win_flush(0, win);
    }
}

static void add_from_everywhere(MPI_Datatype type, int count, int threads) {
    element = type, length = count, rounds = rounds_here() / (threads > 1 ? 10 : 1);
    MPI_Type_vector(length / 2, 1, 2, element, &every_other);
    MPI_Type_commit(&every_other);
    clear_cells();
    MPI_Win_lock_all(0, win);
    if (threads > 1)
        run_threads(threads, add_in_turns);
    else
        add_in_turns(0);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&every_other);
    (void)settled(0);
}

static int ways_that_add_to(int index) {
    return 1 + (index == 0) + (index % 2 == 0) + (index < 2);
}

#define CHECK_SUMS(c_type, mpi_type, threads)                                                      \
    do {                                                                                           \
        const int count = (int)((CELLS - 4) * sizeof(long) / sizeof(c_type));                      \
        c_type values[sizeof ones / sizeof(c_type)] = {0};                                         \
        for (int i = 0; i < count; i++)                                                            \
            values[i] = 1;                                                                         \
        memcpy(ones, values, sizeof ones);                                                         \
        add_from_everywhere(mpi_type, count, threads);                                             \
        memcpy(values, cells + start, (size_t)count * sizeof(c_type));                             \
        const int turns = rounds / WAYS * ranks * (threads);                                       \
        for (int i = 0; rank == 0 && i < count; i++)                                               \
            CHECK(values[i] == (c_type)(turns * ways_that_add_to(i)));                             \
    } while (0)

SCENARIO(single_against_bulk) {
    CHECK_SUMS(long, MPI_LONG, 1);
    CHECK_SUMS(float, MPI_FLOAT, 1);
    CHECK_SUMS(double _Complex, MPI_C_DOUBLE_COMPLEX, 1);
    start = 1; /* no longer aligned to its size */
    CHECK_SUMS(double _Complex, MPI_C_DOUBLE_COMPLEX, 1);
}

THREADED_SCENARIO(from_threads) {
    // run: window=shared
    // run: window=shared ranks=4 hosts=2 mpi=mpich
    CHECK_SUMS(int, MPI_INT, THREADS);
    CHECK_SUMS(double, MPI_DOUBLE, THREADS);
}

static void add_by_swapping(void) {
    int seen = 0, guess;
    do {
        guess = seen;
        const int next = guess + 1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_INT, 0, 0, win);
        MPI_Win_flush(0, win);
    } while (seen != guess);
}

static void swap_beside_bulk_sums(void) {
    enum { INTS = 32 };
    const int first_only[INTS] = {1};
    int total = 0;
    rounds = rounds_here();
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < rounds; i++) {
        if (rank % 2)
            add_by_swapping();
        else
            MPI_Accumulate(first_only, INTS, MPI_INT, 0, 0, INTS, MPI_INT, MPI_SUM, win);
        MPI_Win_flush(0, win);
    }
    MPI_Win_unlock_all(win);
    (void)settled(0);
    memcpy(&total, cells, sizeof total);
    CHECK(total == (rank == 0 ? rounds * ranks : 0));
}

/* With no flush between them; each origin has its own cells. */
static void write_and_read_in_order(int target) {
    enum { SHARE = CELLS / MAX_RANKS };
    const MPI_Aint own = (MPI_Aint)rank * SHARE;
    const long first[SHARE] = {1, 1}, second = 2, third[SHARE] = {3, 3};
    long got[SHARE] = {0}, replaced = 0, last = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    MPI_Accumulate(first, SHARE, MPI_LONG, target, own, SHARE, MPI_LONG, MPI_REPLACE, win);
    MPI_Fetch_and_op(&second, &replaced, MPI_LONG, target, own, MPI_REPLACE, win);
    MPI_Get_accumulate(NULL, 0, MPI_LONG, got, SHARE, MPI_LONG, target, own, SHARE, MPI_LONG,
                       MPI_NO_OP, win);
    MPI_Accumulate(third, SHARE, MPI_LONG, target, own, SHARE, MPI_LONG, MPI_REPLACE, win);
    MPI_Fetch_and_op(NULL, &last, MPI_LONG, target, own, MPI_NO_OP, win);
    MPI_Win_unlock(target, win);
    CHECK(replaced == 1 && got[0] == 2 && got[1] == 1 && last == 3);
}

/* Across hosts the library carries the accumulate, and the get is a direct copy. */
static void get_after_accumulate_and_flush(void) {
    const int neighbour = (rank ^ 1) % ranks;
    MPI_Win_lock_all(0, win);
    for (long round = 1; round <= REMOTE_ROUNDS; round++) {
        long got = 0;
        MPI_Accumulate(&one, 1, MPI_LONG, neighbour, rank, 1, MPI_LONG, MPI_SUM, win);
        (void)(round % 2 ? MPI_Win_flush(neighbour, win) : MPI_Win_flush_all(win));
        MPI_Get(&got, 1, MPI_LONG, neighbour, rank, 1, MPI_LONG, win);
        MPI_Win_flush(neighbour, win);
        CHECK(got == round);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(swaps_and_order) {
    swap_beside_bulk_sums();
    clear_cells();
    for (int i = 0; i < 20 * ranks; i++)
        write_and_read_in_order(i % ranks);
    clear_cells();
    get_after_accumulate_and_flush();
}
