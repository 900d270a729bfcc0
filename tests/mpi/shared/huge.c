/* More bytes in one transfer than an int can count. */
#include "support/scenario.h"

#include <sys/mman.h>

/* On one MPI only, since the kernel takes seconds to provide the pages. */
// run: window=none mpi=mpich
// skip: mpich3,mpich4,mpich5,mvapich4 shm=64: the library keeps the window in /dev/shm

SCENARIO(put_of_over_two_gibibytes) {
    const int count = (1 << 28) + 3;
    const size_t size = (size_t)count * sizeof(long);
    MPI_Win_allocate_shared(rank == 1 ? (MPI_Aint)size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                            &cells, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) {
        /* Untouched pages read as zero and cost no memory. */
        long *source = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(source != MAP_FAILED);
        source[0] = 1, source[count / 2] = 2, source[count - 1] = 3;
        MPI_Put(source, count, MPI_LONG, 1, 0, count, MPI_LONG, win);
    }
    MPI_Win_fence(0, win);
    CHECK(rank == 0 || (cells[0] == 1 && cells[count / 2] == 2 && cells[count - 1] == 3));
}
