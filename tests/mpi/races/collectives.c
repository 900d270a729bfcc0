/* A collective call orders ranks as its data flows. */
#include "races/common.h"

enum { ROOT = 1 };

#define BLOCKS ones, 1, MPI_LONG, got, 1, MPI_LONG
#define SUMS ones, got, 1, MPI_LONG, MPI_SUM
#define EACH counts, places, MPI_LONG
#define WAITED(name, ...)                                                                          \
    (MPI_I##name(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE))

static const int counts[] = {1, 1, 1, 1}, places[] = {0, 1, 2, 3};
static MPI_Request request;

static void among_all(void) {
    ACROSS(3, 0, MPI_Barrier(WORLD));
    ACROSS(3, 0, MPI_Allreduce(SUMS, WORLD));
    ACROSS(3, 0, MPI_Allgather(BLOCKS, WORLD));
    ACROSS(3, 0, MPI_Allgatherv(ones, 1, MPI_LONG, got, EACH, WORLD));
    ACROSS(3, 0, MPI_Alltoall(BLOCKS, WORLD));
    ACROSS(3, 0, MPI_Alltoallv(ones, EACH, got, EACH, WORLD));
    ACROSS(3, 0, MPI_Reduce_scatter(ones, got, counts, MPI_LONG, MPI_SUM, WORLD));
    ACROSS(3, 0, MPI_Reduce_scatter_block(SUMS, WORLD));
    ACROSS(3, 0, WAITED(barrier, WORLD));
    ACROSS(3, 0, WAITED(allreduce, SUMS, WORLD));
    ACROSS(3, 0, WAITED(alltoall, BLOCKS, WORLD));

    ACROSS(3, 0, MPI_Ibarrier(WORLD, &request)); // expect: error race-rma with=itself
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void from_the_root(void) {
    ACROSS(ROOT, 2, MPI_Bcast(got, 1, MPI_LONG, ROOT, WORLD));
    ACROSS(ROOT, 2, MPI_Scatter(BLOCKS, ROOT, WORLD));
    ACROSS(ROOT, 2, MPI_Scatterv(ones, EACH, got, 1, MPI_LONG, ROOT, WORLD));
    ACROSS(ROOT, 2, WAITED(bcast, got, 1, MPI_LONG, ROOT, WORLD));

    // expect: error race-rma with=itself
    ACROSS(2, ROOT, MPI_Bcast(got, 1, MPI_LONG, ROOT, WORLD));
    ACROSS(2, 3, MPI_Scatter(BLOCKS, ROOT, WORLD));        // expect: error race-rma with=itself
    ACROSS(2, ROOT, WAITED(scatter, BLOCKS, ROOT, WORLD)); // expect: error race-rma with=itself
}

static void to_the_root(void) {
    ACROSS(2, ROOT, MPI_Reduce(SUMS, ROOT, WORLD));
    ACROSS(2, ROOT, MPI_Gather(BLOCKS, ROOT, WORLD));
    ACROSS(2, ROOT, MPI_Gatherv(ones, 1, MPI_LONG, got, EACH, ROOT, WORLD));
    ACROSS(2, ROOT, WAITED(reduce, SUMS, ROOT, WORLD));

    ACROSS(ROOT, 2, MPI_Reduce(SUMS, ROOT, WORLD));       // expect: error race-rma with=itself
    ACROSS(3, 2, MPI_Gather(BLOCKS, ROOT, WORLD));        // expect: error race-rma with=itself
    ACROSS(ROOT, 2, WAITED(gather, BLOCKS, ROOT, WORLD)); // expect: error race-rma with=itself
}

static void upwards(void) {
    ACROSS(1, 3, MPI_Scan(SUMS, WORLD));
    ACROSS(1, 2, MPI_Exscan(SUMS, WORLD));
    ACROSS(0, 3, WAITED(scan, SUMS, WORLD));

    ACROSS(3, 1, MPI_Scan(SUMS, WORLD));       // expect: error race-rma with=itself
    ACROSS(2, 1, WAITED(exscan, SUMS, WORLD)); // expect: error race-rma with=itself
}

static void along_a_line(void) {
    MPI_Comm line;
    ACROSS(3, 0, MPI_Cart_create(WORLD, 1, &ranks, (int[]){false}, false, &line));
    ACROSS(2, 1, MPI_Neighbor_allgather(BLOCKS, line));
    ACROSS(2, 3, WAITED(neighbor_alltoall, BLOCKS, line));

    ACROSS(3, 1, MPI_Neighbor_alltoall(BLOCKS, line)); // expect: error race-rma with=itself
    MPI_Comm_free(&line);
}

static void among_some(void) {
    MPI_Comm half, between;
    ACROSS(3, 0, MPI_Comm_split(WORLD, rank % 2, -rank, &half));
    ACROSS(3, 1, MPI_Bcast(got, 1, MPI_LONG, 0, half));
    ACROSS(0, 2, MPI_Barrier(half));
    ACROSS(0, 1, MPI_Barrier(half)); // expect: error race-rma with=itself

    MPI_Intercomm_create(half, 0, WORLD, rank % 2 ? 2 : 3, 0, &between);
    ACROSS(0, 1, MPI_Barrier(between));
    const int root = rank % 2 == 0 ? 0 : rank == 3 ? MPI_ROOT : MPI_PROC_NULL;
    ACROSS(3, 0, MPI_Bcast(got, 1, MPI_LONG, root, between));
    ACROSS(0, 3, MPI_Reduce(SUMS, root, between));
    ACROSS(0, 3, MPI_Bcast(got, 1, MPI_LONG, root, between)); // expect: error race-rma with=itself
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

static void of_another_window(void) {
    MPI_Win other;
    long *base;
    ACROSS(3, 0, MPI_Win_allocate(0, 1, MPI_INFO_NULL, WORLD, &base, &other));
    ACROSS(3, 0, MPI_Win_fence(MPI_MODE_NOSUCCEED, other));
    ACROSS(3, 0, MPI_Win_free(&other));
}

SCENARIO(by_data_flow) {
    // run: checks=races ranks=4
    // run: checks=races ranks=4 hosts=2
    MPI_Win_lock_all(0, win);
    among_all();
    from_the_root();
    to_the_root();
    upwards();
    along_a_line();
    among_some();
    of_another_window();
    MPI_Win_unlock_all(win);
}
