/* usage: planted PROGRAM MISTAKE SEED SECONDS
 * Four iterative programs on 2 ranks, each correct with MISTAKE 0. Any other number switches on one
 * mistake with a load or store; SEED chooses the sizes, and where in its range the mistake falls.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, peer, mistake;
static double deadline;
static volatile double sink;
static MPI_Win win;

static int random_in(int lowest, int highest) {
    return lowest + (int)(random() % (highest - lowest + 1));
}

static int goes_on(long step) {
    int is_early = 1;
    if (step % 64 == 0)
        MPI_Allreduce(&(int){MPI_Wtime() < deadline}, &is_early, 1, MPI_INT, MPI_MIN, WORLD);
    return is_early;
}

static double *allocate(int count) {
    double *memory = NULL;
    MPI_Win_allocate(count * (MPI_Aint)sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD,
                     &memory, &win);
    memset(memory, 0, (size_t)count * sizeof *memory);
    MPI_Barrier(WORLD);
    return memory;
}

static __attribute__((noinline)) void read_cells(const double *cells, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i];
    sink = sum;
}

static __attribute__((noinline)) void write_cells(double *cells, int count) {
    const double value = sink;
    for (int i = 0; i < count; i++)
        cells[i] = cells[i] * 0.5 + value * 1e-9;
}

static void put(const double *from, int count, int cell) {
    MPI_Put(from, count, MPI_DOUBLE, peer, cell, count, MPI_DOUBLE, win);
}

static void get(double *into, int count, int cell) {
    MPI_Get(into, count, MPI_DOUBLE, peer, cell, count, MPI_DOUBLE, win);
}

/* Rows 0 and rows + 1 are ghosts. The first is put by the peer, and the second is fetched. */
static void halo(void) {
    const int width = random_in(32, 256);
    const int rows = random_in(16, 64);
    const int column = random_in(0, width - 1);
    double *grid = allocate((rows + 2) * width);
    double *edge = calloc(2 * (size_t)width, sizeof *edge);
    double *fetched = edge + width;
    MPI_Win_fence(0, win);
    for (long step = 0; goes_on(step); step++) {
        memcpy(edge, grid + (long)rows * width, (size_t)width * sizeof *edge);
        put(edge, width, 0);
        get(fetched, width, width);
        read_cells(grid + width - (mistake == 1), (rows - 1) * width); /* one cell of the ghost */
        write_cells(grid + (mistake == 2 ? 1L : 2L) * width,
                    (rows - 2) * width); /* the fetched row */
        if (mistake == 3)
            read_cells(fetched, width);
        if (mistake == 4)
            write_cells(edge, width);
        if (mistake == 5)
            grid[column] = 0;               /* one boundary condition, anywhere in the ghost */
        if (mistake == 6 && step % 16 == 0) /* a residual, now and then */
            read_cells(grid, (rows + 1) * width);
        MPI_Win_fence(0, win);
        read_cells(grid, width);
        read_cells(fetched, width);
        write_cells(grid + width, width);
        if (mistake != 7)
            MPI_Win_fence(0, win);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    free(edge);
}

static void tell(int tag) {
    MPI_Send(NULL, 0, MPI_BYTE, peer, tag, WORLD);
}

static void hear(int tag) {
    MPI_Recv(NULL, 0, MPI_BYTE, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 puts blocks into two slots in turn, and rank 1 fetches a reply from it. */
static void pipeline(void) {
    enum { IS_FULL, IS_FREE };
    const int length = random_in(64, 2048);
    double *slots = allocate(2 * length);
    double *block = calloc((size_t)length, sizeof *block);
    MPI_Win_lock_all(0, win);
    for (long step = 0; goes_on(step); step++) {
        const int slot = (int)(step % 2) * length;
        if (rank == 0) {
            write_cells(block, length);
            put(block, length, slot);
            if (mistake == 1)
                block[length - 1] = (double)step; /* a sequence number, too late */
            if (mistake == 2)
                MPI_Win_flush_local(peer, win);
            else
                MPI_Win_flush(peer, win);
            tell(IS_FULL);
            hear(IS_FREE);
            MPI_Win_flush(peer, win);
            continue;
        }
        if (mistake == 3)
            read_cells(slots + slot, length);
        hear(IS_FULL);
        MPI_Win_sync(win);
        get(block, length, 0);
        read_cells(slots + slot, length);
        if (mistake == 4)
            read_cells(block, length / 4);
        MPI_Win_flush(peer, win);
        read_cells(block, length);
        tell(IS_FREE);
        if (mistake == 5) /* It clears the slot that is being filled. */
            memset(slots + (length - slot), 0, (size_t)length * sizeof *slots);
    }
    MPI_Win_unlock_all(win);
    free(block);
}

/* Each rank reads and updates random buckets of both, under locks. */
static void hash_table(void) {
    enum { BUCKET = 8 };
    const int buckets = random_in(16, 128);
    double *table = allocate(buckets * BUCKET);
    double bucket[BUCKET] = {0};
    srandom((unsigned)rank + 1);
    for (long step = 0; goes_on(step); step++) {
        const int remote = random_in(0, buckets - 1) * BUCKET;
        double *own = table + (long)random_in(0, buckets - 1) * BUCKET;
        MPI_Win_lock(mistake == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, peer, 0, win);
        get(bucket, BUCKET, remote);
        if (mistake == 2)
            read_cells(bucket, 1);
        MPI_Win_flush(peer, win);
        write_cells(bucket, BUCKET);
        put(bucket, BUCKET, remote);
        if (mistake == 3)
            bucket[0] = 0;
        MPI_Win_unlock(peer, win);
        if (mistake == 4)
            read_cells(own, BUCKET);
        MPI_Win_lock(mistake == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0, win);
        write_cells(own, BUCKET);
        MPI_Win_unlock(rank, win);
        if (mistake == 5 && step % 64 == 0) /* statistics, without the lock */
            read_cells(table, buckets * BUCKET);
    }
}

/* Each rank fills its segment of a shared window, and then reads its neighbour's. */
static void shared_ring(void) {
    const int length = random_in(256, 4096);
    double *own = NULL;
    double *next = NULL;
    MPI_Win_allocate_shared(length * (MPI_Aint)sizeof *own, sizeof *own, MPI_INFO_NULL, WORLD, &own,
                            &win);
    MPI_Win_shared_query(win, peer, &(MPI_Aint){0}, &(int){0}, &next);
    memset(own, 0, (size_t)length * sizeof *own);
    MPI_Win_fence(0, win);
    for (long step = 0; goes_on(step); step++) {
        write_cells(own, length + (mistake == 1 && rank == 0)); /* one cell of the neighbour's */
        if (mistake == 2)
            read_cells(next, 4);
        if (mistake != 3)
            MPI_Win_fence(0, win);
        read_cells(next, length);
        if (mistake == 4)
            write_cells(own + length - 16, 16);
        if (mistake != 5)
            MPI_Win_fence(0, win);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {{"halo", halo},
                    {"pipeline", pipeline},
                    {"hash-table", hash_table},
                    {"shared-ring", shared_ring}};
    if (argc != 5)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    mistake = (int)strtol(argv[2], NULL, 10);
    srandom((unsigned)strtol(argv[3], NULL, 10));
    deadline = MPI_Wtime() + strtod(argv[4], NULL);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (strcmp(argv[1], programs[i].name) == 0)
            programs[i].run();
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
