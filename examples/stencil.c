/* Jacobi's iteration on an N x N grid, cut into one tile for each rank. In each step a rank puts
 * its edges into its neighbours' halos.
 *
 *   hybrid   one MPI_Win_allocate_shared window over all ranks; across hosts it needs rmaguard
 *   by-hand  the portable way: shared memory for each host, and MPI_Win_create over that */
#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small tiles, so that the exchange is a good part of a step. */
enum { DEFAULT_N = 64, DEFAULT_STEPS = 20000, MAX_N = 30000 };

/* This rank's share of the rows or of the columns. Cell 0 and cell length + 1 are halo. */
struct axis {
    int first, length;
    int before, after; /* the neighbours, or MPI_PROC_NULL */
    int length_before; /* of the neighbour's share */
    int room;          /* for the longest share and its halo; the same on all ranks */
};

/* A tile has two layers: each step reads one and writes the other. */
struct tile {
    struct axis rows, columns;
    MPI_Datatype column;
    double *cells;
    MPI_Win window, host_memory;
};

static int first_of(int part, int parts, int n) {
    return (int)((long)n * part / parts);
}

static struct axis split_axis(int part, int parts, int n, int rank, int rank_step) {
    const int first = first_of(part, parts, n);
    return (struct axis){.first = first,
                         .length = first_of(part + 1, parts, n) - first,
                         .before = part > 0 ? rank - rank_step : MPI_PROC_NULL,
                         .after = part + 1 < parts ? rank + rank_step : MPI_PROC_NULL,
                         .length_before = part > 0 ? first - first_of(part - 1, parts, n) : 0,
                         .room = (n + parts - 1) / parts + 2};
}

static MPI_Aint at(const struct tile *tile, int layer, int row, int column) {
    return ((MPI_Aint)layer * tile->rows.room + row) * tile->columns.room + column;
}

static void open_window(struct tile *tile, bool hybrid) {
    const int unit = sizeof(double);
    /* Two layers make a multiple of 16 bytes. MPICH 4.0.2 misplaces windows at other offsets. */
    const MPI_Aint size = at(tile, 2, 0, 0) * unit;
    if (hybrid) {
        MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &tile->cells,
                                &tile->window);
        return;
    }
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, host, &tile->cells, &tile->host_memory);
    MPI_Win_create(tile->cells, size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &tile->window);
    MPI_Comm_free(&host);
}

/* The halo around the whole grid stays zero. */
static void set_first_values(const struct tile *tile) {
    memset(tile->cells, 0, (size_t)at(tile, 2, 0, 0) * sizeof(double));
    for (int row = 1; row <= tile->rows.length; row++)
        for (int column = 1; column <= tile->columns.length; column++)
            tile->cells[at(tile, 0, row, column)] =
                (7 * (tile->rows.first + row) + 3 * (tile->columns.first + column)) % 11;
}

static void put_row(const struct tile *tile, int layer, int row, int neighbour, int halo) {
    const int length = tile->columns.length;
    MPI_Put(&tile->cells[at(tile, layer, row, 1)], length, MPI_DOUBLE, neighbour,
            at(tile, layer, halo, 1), length, MPI_DOUBLE, tile->window);
}

static void put_column(const struct tile *tile, int layer, int column, int neighbour, int halo) {
    MPI_Put(&tile->cells[at(tile, layer, 1, column)], 1, tile->column, neighbour,
            at(tile, layer, 1, halo), 1, tile->column, tile->window);
}

/* One fence is enough: the next puts go to the layer that the neighbours are not reading. */
static void exchange_halos(const struct tile *tile, int layer) {
    const struct axis *rows = &tile->rows, *columns = &tile->columns;
    put_row(tile, layer, 1, rows->before, rows->length_before + 1);
    put_row(tile, layer, rows->length, rows->after, 0);
    put_column(tile, layer, 1, columns->before, columns->length_before + 1);
    put_column(tile, layer, columns->length, columns->after, 0);
    MPI_Win_fence(0, tile->window);
}

static void relax(const struct tile *tile, int layer) {
    const int down = tile->columns.room;
    for (int row = 1; row <= tile->rows.length; row++) {
        const double *old = &tile->cells[at(tile, layer, row, 0)];
        double *next = &tile->cells[at(tile, 1 - layer, row, 0)];
        for (int i = 1; i <= tile->columns.length; i++)
            next[i] = (old[i - down] + old[i + down] + old[i - 1] + old[i + 1]) / 4;
    }
}

/* Adds bit patterns, since a sum of doubles would depend on how the grid is cut. */
static uint64_t checksum(const struct tile *tile, int layer) {
    uint64_t sum = 0;
    for (int row = 1; row <= tile->rows.length; row++) {
        for (int column = 1; column <= tile->columns.length; column++) {
            uint64_t bits;
            memcpy(&bits, &tile->cells[at(tile, layer, row, column)], sizeof bits);
            sum += bits;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static void solve(bool hybrid, int n, int steps, int rank, const int parts[2]) {
    struct tile tile = {.rows = split_axis(rank / parts[1], parts[0], n, rank, parts[1]),
                        .columns = split_axis(rank % parts[1], parts[1], n, rank, 1)};
    MPI_Type_vector(tile.rows.length, 1, tile.columns.room, MPI_DOUBLE, &tile.column);
    MPI_Type_commit(&tile.column);
    open_window(&tile, hybrid);
    set_first_values(&tile);
    MPI_Win_fence(0, tile.window);

    const double started = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        exchange_halos(&tile, step % 2);
        relax(&tile, step % 2);
    }
    const double seconds = MPI_Wtime() - started;

    const uint64_t sum = checksum(&tile, steps % 2);
    if (rank == 0)
        printf("step %.0f\nchecksum %" PRIu64 "\n", seconds * 1e9 / steps, sum);
    MPI_Win_free(&tile.window);
    if (!hybrid)
        MPI_Win_free(&tile.host_memory);
    MPI_Type_free(&tile.column);
}

/* Zero unless the text is a number from 1 to `limit`. */
static int number_in(const char *text, int limit) {
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    return *end == '\0' && number > 0 && number <= limit ? (int)number : 0;
}

int main(int argc, char **argv) {
    int rank, ranks, parts[2] = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, parts);

    const char *mode = argc > 1 ? argv[1] : "";
    const bool hybrid = strcmp(mode, "hybrid") == 0;
    const int n = argc > 2 ? number_in(argv[2], MAX_N) : DEFAULT_N;
    const int steps = argc > 3 ? number_in(argv[3], INT32_MAX) : DEFAULT_STEPS;
    const bool usable =
        (hybrid || strcmp(mode, "by-hand") == 0) && argc <= 4 && n >= parts[0] && steps > 0;
    if (usable)
        solve(hybrid, n, steps, rank, parts);
    else if (rank == 0)
        fprintf(stderr, "usage: stencil hybrid|by-hand [N [STEPS]], with N from %d to %d\n",
                parts[0], MAX_N);
    MPI_Finalize();
    return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
