/* A 3 x 3 grid that exchanges left and right, then up and down, on one window. */
#include "support/scenario.h"

#include <unistd.h>

// run: ranks=9

enum { SIDE = 3, ROUNDS = 20, LATE_US = 2000 };

typedef int allocator(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                      MPI_Win *made);

static MPI_Comm grid;

static void exchange(int dimension, long phase) {
    int neighbours[2];
    MPI_Group group;
    MPI_Cart_shift(grid, dimension, 1, &neighbours[0], &neighbours[1]);
    MPI_Group_incl(everyone(), 2, neighbours, &group);
    if (phase % ranks == rank)
        usleep(LATE_US);
    MPI_Win_post(group, 0, win); // site: post
    MPI_Win_start(group, 0, win);
    for (int i = 0; i < 2; i++)
        MPI_Put(&phase, 1, MPI_LONG, neighbours[i], i, 1, MPI_LONG, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cells[0] == phase && cells[1] == phase);
    MPI_Group_free(&group);
}

/* The grid has more ranks than a scenario's own window allows. */
static void open_grid(allocator *allocate) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){SIDE, SIDE}, (int[]){1, 1}, 0, &grid);
    allocate(64, sizeof(long), MPI_INFO_NULL, grid, &cells, &win); // site: made
}

static void alternate(void) {
    for (long phase = 0; phase < 2L * ROUNDS; phase++)
        exchange((int)(phase % 2), phase);
}

UNSTARTED_SCENARIO(one_note_on_the_librarys_window) {
    // run: ranks=9
    // run: ranks=9 hosts=3
    // expect: note pscw-overlap at=post also=post
    open_grid(MPI_Win_allocate);
    alternate();
}

UNSTARTED_SCENARIO(one_note_on_our_window) {
    // run: ranks=9
    // run: ranks=9 hosts=3
    // expect: note pscw-overlap at=post also=post
    // expect: note shared-not-shareable repaired at=made across-hosts
    open_grid(MPI_Win_allocate_shared);
    alternate();
}

UNSTARTED_SCENARIO(no_note_when_the_phases_are_kept_apart) {
    // skip: mpich3: may hang in MPI_Win_complete
    open_grid(MPI_Win_allocate);
    for (long phase = 0; phase < 2L * ROUNDS; phase++) {
        exchange((int)(phase % 2), phase);
        if (phase % 3 == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        else if (phase % 3 == 1)
            MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, grid);
        else
            MPI_Win_fence(0, win);
    }
}

UNSTARTED_SCENARIO(no_note_for_an_equal_group_made_anew) {
    open_grid(MPI_Win_allocate);
    for (long phase = 0; phase < ROUNDS; phase++)
        exchange(0, phase);
}
