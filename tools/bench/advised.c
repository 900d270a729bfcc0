/* usage: advised ADVICE slow|mended
 * For each advice of the profile's, a program that draws it, and the same program once the advice
 * is followed. Prints the time of its loop. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { CELLS = 8192, WIDTH = 4 };

static int rank, ranks, peer;
static bool is_mended;
static double source[CELLS * WIDTH];
static double *cells;
static MPI_Win win;

static void compute(double seconds, bool calls_mpi) {
    for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        if (calls_mpi)
            MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
}

static void put(int cell, int count) {
    MPI_Put(&source[cell], count, MPI_DOUBLE, peer, cell, count, MPI_DOUBLE, win);
}

/* An epoch with a single operation would draw advice of its own. */
static void put_halves(void) {
    put(0, CELLS / 2);
    put(CELLS / 2, CELLS / 2);
}

static void flush_per_operation(void) {
    MPI_Win_lock_all(0, win);
    for (int cell = 0; cell < CELLS && !is_mended; cell++) {
        put(cell, 1);
        MPI_Win_flush(peer, win);
    }
    if (is_mended)
        put_halves();
    MPI_Win_unlock_all(win);
}

static void flush_of_nothing(void) {
    MPI_Win_lock_all(0, win);
    put_halves();
    MPI_Win_flush_all(win);
    for (int cell = 0; cell < CELLS && !is_mended; cell++)
        MPI_Win_flush_all(win);
    MPI_Win_unlock_all(win);
}

/* Only rank 0 works, so that the job can have more ranks than cores. */
static void flush_all_for_one_target(void) {
    if (rank > 0)
        return;
    MPI_Win_lock_all(0, win);
    for (int cell = 0; cell < CELLS; cell++) {
        MPI_Get(&source[cell], 1, MPI_DOUBLE, peer, cell, 1, MPI_DOUBLE, win);
        if (is_mended)
            MPI_Win_flush(peer, win);
        else
            MPI_Win_flush_all(win);
    }
    MPI_Win_unlock_all(win);
}

static void lock_per_operation(void) {
    if (is_mended)
        MPI_Win_lock_all(0, win);
    for (int cell = 0; cell < CELLS; cell++) {
        if (!is_mended)
            MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
        MPI_Get(&source[cell], 1, MPI_DOUBLE, peer, cell, 1, MPI_DOUBLE, win);
        if (is_mended)
            MPI_Win_flush(peer, win);
        else
            MPI_Win_unlock(peer, win);
    }
    if (is_mended)
        MPI_Win_unlock_all(win);
}

static void contended_lock(void) {
    if (is_mended)
        compute(0.002, false);
    MPI_Win_lock(is_mended ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if (!is_mended)
        compute(0.002, false);
    MPI_Accumulate(source, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, win);
    MPI_Win_unlock(0, win);
}

/* Rank 0 has one long task, and the others fetch the numbers of many short ones. */
static void target_outside_mpi(void) {
    MPI_Win_lock_all(0, win);
    MPI_Barrier(WORLD);
    if (rank == 0)
        compute(0.02, is_mended);
    for (int task = 0; rank > 0 && task < 10; task++) {
        compute(0.002, false);
        MPI_Fetch_and_op(source, &source[1], MPI_DOUBLE, 0, 0, MPI_SUM, win);
        MPI_Win_flush(0, win);
    }
    MPI_Win_unlock_all(win);
}

static void strided_type(void) {
    static double packed[CELLS / 2];
    const int rows = CELLS / 2;
    double *inbox = cells + (long)rows * WIDTH;
    MPI_Datatype column;
    MPI_Type_vector(rows, 1, WIDTH, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    for (long row = 0; row < rows && is_mended; row++)
        packed[row] = source[row * WIDTH];
    MPI_Win_fence(0, win);
    if (is_mended)
        MPI_Put(packed, rows, MPI_DOUBLE, peer, inbox - cells, rows, MPI_DOUBLE, win);
    else
        MPI_Put(source, 1, column, peer, 0, 1, column, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (long row = 0; row < rows && is_mended; row++)
        cells[row * WIDTH] = inbox[row];
    MPI_Type_free(&column);
}

static void exchange(void) {
    MPI_Win_fence(0, win);
    for (int cell = 0; cell < CELLS; cell += 64)
        put(cell, 32);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void well_written(void) {
    MPI_Win_fence(0, win);
    put(0, CELLS);
    compute(0.001, false);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static const struct program {
    const char *name;
    void (*step)(void);
    int steps;
    bool creates; /* its window, and does not allocate it */
} programs[] = {{"flush-per-operation", flush_per_operation, 500, false},
                {"flush-of-nothing", flush_of_nothing, 2000, false},
                {"flush-all-for-one-target", flush_all_for_one_target, 50, false},
                {"lock-per-operation", lock_per_operation, 300, false},
                {"contended-lock", contended_lock, 100, false},
                {"target-outside-mpi", target_outside_mpi, 10, true},
                {"strided-type", strided_type, 50, true},
                {"window-not-allocated", exchange, 1000, true},
                {"well-written", well_written, 200, false}};

static void run(const struct program *program) {
    static _Alignas(64) double memory[CELLS * WIDTH];
    cells = memory;
    if (program->creates && !(is_mended && program->step == exchange))
        MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &win);
    else
        MPI_Win_allocate(sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &cells, &win);
    memset(cells, 0, sizeof memory);
    MPI_Barrier(WORLD);
    const double start = MPI_Wtime();
    for (int step = 0; step < program->steps; step++)
        program->step();
    const double own_end = MPI_Wtime();
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    for (int is_done = 0; !is_done; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
        if (rank > 1)
            usleep(10000);
    if (rank == 0)
        printf("step %.0f\n", ((ranks > 2 ? own_end : MPI_Wtime()) - start) * 1e9 / program->steps);
    MPI_Win_free(&win);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    peer = (rank + 1) % ranks;
    is_mended = strcmp(argv[2], "mended") == 0;
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (strcmp(argv[1], programs[i].name) == 0)
            run(&programs[i]);
    MPI_Finalize();
    return 0;
}
