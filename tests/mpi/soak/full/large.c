/* A window and transfers of over 4 GiB. */
// run: window=allocate
// run: window=shared checks=races
// run: window=create checks=races
#include "soak/common/load.h"

#include <sys/mman.h>

enum { COUNT = (1 << 29) + 8 };

static const MPI_Aint size = (MPI_Aint)COUNT * sizeof(long);

/* Untouched pages read as zero and cost no memory. */
static long *map(void) {
    long *memory = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

/* Of the same kind as `win` was. */
static void open_large_window(void) {
    const MPI_Aint own = rank == 1 ? size : 0;
    int *flavor = NULL;
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &(int){0});
    const int kind = *flavor;
    MPI_Win_free(&win);
    if (kind == MPI_WIN_FLAVOR_CREATE)
        MPI_Win_create(cells = map(), own, sizeof(long), MPI_INFO_NULL, WORLD, &win);
    else if (kind == MPI_WIN_FLAVOR_SHARED)
        MPI_Win_allocate_shared(own, sizeof(long), MPI_INFO_NULL, WORLD, &cells, &win);
    else
        MPI_Win_allocate(own, sizeof(long), MPI_INFO_NULL, WORLD, &cells, &win);
}

SCENARIO(all_of_it_arrives_and_its_end_is_known) {
    open_large_window();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    long *source = map();
    long last = 0;
    source[0] = 1, source[COUNT / 2] = 2, source[COUNT - 1] = 3;
    MPI_Win_fence(0, win);
    if (rank == 0)
        CHECK(MPI_Put(source, COUNT, MPI_LONG, 1, 0, COUNT, MPI_LONG, win) == MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK(rank == 0 || (cells[0] == 1 && cells[COUNT / 2] == 2 && cells[COUNT - 1] == 3));
    CHECK(MPI_Get(&last, 1, MPI_LONG, 1, COUNT - 1, 1, MPI_LONG, win) == MPI_SUCCESS);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(last == 3);
}

SCENARIO(a_put_just_beyond_it) {
    // run: halt
    open_large_window();
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(&one, 1, MPI_LONG, 1, COUNT, 1, MPI_LONG, win); // expect: error out-of-bounds
    MPI_Win_fence(0, win);
}
