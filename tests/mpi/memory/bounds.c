/* Loads and stores outside the memory that MPI has allocated for a window. */
#include "races/common.h"

#include <unistd.h>

// run: checks=memory window=none

static volatile long *memory;

static void allocate(MPI_Aint bytes) {
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, (void *)&memory, &win);
}

static void allocate_shared(MPI_Aint bytes) {
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, (void *)&memory, &win);
}

SCENARIO(one_element_too_many) {
    const long page = sysconf(_SC_PAGESIZE);
    allocate(CELLS * sizeof *memory);
    for (int i = 0; i < CELLS; i++)
        memory[i] = 0;
    for (int i = 0; i <= CELLS; i++)
        got[0] += memory[i]; // expect: error out-of-bounds message="8 bytes past" ranks=0,1
    MPI_Win_free(&win);
    allocate(page);
    if (rank == 0)                               /* into the next rank's segment */
        memory[page / (long)sizeof *memory] = 1; // expect: error out-of-bounds ranks=0
}

SCENARIO(past_the_last_segment) {
    allocate_shared(BLOCK * sizeof *memory);
    MPI_Win_fence(0, win);
    for (int i = 0; rank == 0 && i < 2 * BLOCK; i++)
        memory[i] = 1;
    if (rank == 0)
        memory[2 * BLOCK + 3] = 1; // expect: error out-of-bounds message="32 bytes past"
    MPI_Win_fence(0, win);
}

SCENARIO(through_an_empty_segment) {
    // run: checks=memory window=none mpi=openmpi
    allocate_shared(rank == 0 ? CELLS * sizeof *memory : 0);
    if (rank == 1 && memory)
        memory[0] = 1; // expect: error out-of-bounds message="empty segment"
}

SCENARIO(after_the_free) {
    allocate(CELLS * sizeof *memory);
    memory[0] = 1;
    MPI_Win_free(&win); // site: freed
    got[0] = memory[0]; // expect: error win-memory-freed also=freed
}

/* The zones must go when their addresses are used again. */
SCENARIO(many_windows_in_turn) {
    const long page = sysconf(_SC_PAGESIZE);
    for (long turn = 0; turn < 40; turn++) {
        const long bytes = turn % 3 * page + turn % 2 * 24;
        (turn % 5 ? allocate : allocate_shared)(bytes);
        for (long i = 0; i < bytes / (long)sizeof *memory; i++)
            memory[i] = i;
        MPI_Win_free(&win);
    }
}
