/* Memory that is released while a window has it. No operation follows, so the jobs survive. */
#include "lifetime/common/memory.h"
#include "lifetime/common/releaser.h"
#include "support/threads.h"

// run: window=none

static char *block;

static void expose(void *base, size_t size) {
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    EXPOSE(base, size); // site: made
}

SCENARIO(by_free) {
    // run: window=none
    // run: window=none hosts=2
    // run: window=none checks=off
    expose(block = new_block(SIZE), SIZE);
    use_window(block);
    free(block); // expect: error win-memory-freed window=made call=free ranks=0,1 count=2
}

SCENARIO(by_one_rank) {
    // run: window=none halt
    expose(block = new_block(SIZE), SIZE);
    if (rank == 1)
        free(block); // expect: error win-memory-freed window=made ranks=1
}

SCENARIO(by_resizing) {
    expose(block = new_block(SIZE), SIZE);
    block[SIZE - 1] = 7;
    block = realloc(block, pages(100)); // expect: error win-memory-freed window=made call=realloc
    CHECK(block && block[SIZE - 1] == 7);
    expose(block, SIZE);
    // expect: error win-memory-freed window=made call=reallocarray count=2
    block = reallocarray(block, 1000, pages(1));
    CHECK(block && block[SIZE - 1] == 7);
}

SCENARIO(by_munmap) {
    expose(block = new_pages(3), pages(3));
    munmap(block, pages(3)); // expect: error win-memory-freed window=made call=munmap
    CHECK(msync(block, pages(3), MS_ASYNC) != 0);
    expose(block = new_pages(3), pages(3));
    munmap(block + pages(1), pages(1)); // expect: error win-memory-freed window=made
    block = new_pages(3);
    expose(block + pages(1), SIZE);
    munmap(block, pages(3)); // expect: error win-memory-freed window=made
}

SCENARIO(by_mremap) {
    expose(block = new_pages(3), pages(2)); /* The third page is in the way. */
    // expect: error win-memory-freed window=made call=mremap
    block = mremap(block, pages(2), pages(4), MREMAP_MAYMOVE);
    expose(block, pages(2));
    // expect: error win-memory-freed window=made call=mremap
    CHECK(mremap(block, pages(4), pages(1), 0) == block);
}

/* UCX's own hook, which MPICH loads, loses the new address. */
SCENARIO(by_mremap_of_other_pages_onto_it) {
    // run: window=none mpi=openmpi
    expose(block = new_pages(1), SIZE);
    // expect: error win-memory-freed window=made call=mremap
    CHECK(mremap(new_pages(1), pages(1), pages(1), MREMAP_MAYMOVE | MREMAP_FIXED, block) == block);
}

SCENARIO(by_shmdt) {
    block = new_segment(2);
    expose(block + pages(1), SIZE);
    CHECK(shmdt(block) == 0); // expect: error win-memory-freed window=made call=shmdt
}

/* The kernel takes whole pages. */
SCENARIO(by_munmap_of_another_part_of_the_page) {
    block = new_pages(1);
    expose(block + SIZE, SIZE);
    munmap(block, 1); // expect: error win-memory-freed window=made
}

SCENARIO(by_free_mem) {
    MPI_Alloc_mem(SIZE, MPI_INFO_NULL, &block);
    expose(block, SIZE);
    MPI_Free_mem(block); // expect: error win-memory-freed window=made call=MPI_Free_mem count=2
    MPI_Alloc_mem(4L * SIZE, MPI_INFO_NULL, &block);
    expose(block + SIZE, SIZE);
    MPI_Free_mem(block); // expect: error win-memory-freed window=made call=MPI_Free_mem count=2
}

SCENARIO(as_part_of_a_block) {
    const size_t small = 4UL * SIZE, large = 64UL << 20; /* The large one is a mapping. */
    expose(block = new_block(small), SIZE);
    free(block); // expect: error win-memory-freed window=made
    block = new_block(small);
    expose(block + small - sizeof(long), sizeof(long));
    free(block); // expect: error win-memory-freed window=made
    block = new_block(large);
    expose(block + large / 2, SIZE);
    free(block); // expect: error win-memory-freed window=made count=2
}

SCENARIO(while_attached) {
    enum { REGIONS = 20 };
    char *blocks[REGIONS];
    OPEN_DYNAMIC();
    for (int i = 0; i < REGIONS; i++) {
        blocks[i] = new_block(pages(2));
        MPI_Win_attach(win, blocks[i] + SIZE, SIZE); // site: attach
    }
    for (int i = 0; i < REGIONS; i++)
        if (i != REGIONS / 2) {
            MPI_Win_detach(win, blocks[i] + SIZE);
            free(blocks[i]);
        }
    free(blocks[REGIONS / 2]); // expect: error win-memory-freed also=attach count=2
}

SCENARIO(while_a_second_window_still_has_it) {
    MPI_Win first;
    block = new_block(SIZE);
    MPI_Win_create(block, SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &first);
    expose(block, SIZE);
    MPI_Win_free(&first);
    free(block); // expect: error win-memory-freed window=made
}

static void release_on_a_thread(int thread) {
    (void)thread;
    free(block); // site: thread_free
}

/* The thread makes no MPI call, so any thread level allows it. */
SCENARIO(by_another_thread) {
    // expect: error win-memory-freed at=thread_free window=made
    expose(block = new_block(SIZE), SIZE);
    run_threads(1, release_on_a_thread);
}

SCENARIO(by_a_shared_library) {
    // expect: error win-memory-freed at=library_free window=made
    expose(block = new_block(SIZE), SIZE);
    release_in_a_library(block);
}

SCENARIO(with_the_window_that_allocated_it) {
    // run: window=allocate
    // run: window=shared
    MPI_Win owner = win;
    EXPOSE(cells + CELLS / 2, sizeof *cells); // site: borrower
    MPI_Win_free(&owner); // expect: error win-memory-freed window=borrower count=2
}

SCENARIO(with_the_window_that_allocated_an_attached_region) {
    // run: window=allocate
    MPI_Win owner = win;
    OPEN_DYNAMIC();
    MPI_Win_attach(win, cells, sizeof *cells); // site: attach
    MPI_Win_free(&owner);                      // expect: error win-memory-freed also=attach
}
