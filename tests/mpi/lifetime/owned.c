/* The program releases memory that came with its window. */
#include "lifetime/common/memory.h"

/* Neither release is carried out, so the window goes on working. */
SCENARIO(by_free_or_free_mem) {
    // run: window=allocate
    // run: window=shared
    // run: window=shared fixups=none
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    long *volatile base = cells;
    free(base);          // expect: error win-memory-owned call=free ranks=0,1 count=2
    use_window(cells);   // NOLINT(clang-analyzer-unix.Malloc)
    MPI_Free_mem(cells); // expect: error win-memory-owned call=MPI_Free_mem ranks=0,1 count=2
    use_window(cells);
}

SCENARIO(by_realloc) {
    // run: halt
    cells = realloc(cells, pages(1)); // expect: error win-memory-owned window=allocated_window
}

SCENARIO(by_munmap) {
    // run: halt window=shared
    char *page = (char *)cells - (size_t)cells % pages(1);
    munmap(page, pages(1)); // expect: error win-memory-owned window=shared_window
}

SCENARIO(through_the_pointer_for_another_rank) {
    // run: halt window=shared
    MPI_Aint size = 0;
    int unit = 0;
    void *theirs = NULL;
    MPI_Win_shared_query(win, peer, &size, &unit, &theirs);
    free(theirs); // expect: error win-memory-owned window=shared_window
}

/* On one rank the libraries take a window's memory from malloc, which then hands it out again. */
SCENARIO(addresses_reused_after_the_window) {
    // run: ranks=1 window=none
    // run: window=none
    for (int i = 0; i < 4; i++) {
        open_window(i % 2 ? "shared" : "allocate");
        use_window(cells);
        MPI_Win_free(&win);
        for (size_t size = 64; size < pages(4); size += 64) {
            char *volatile block = new_block(size);
            free(block);
        }
        CHECK(munmap(new_pages(1), pages(1)) == 0);
    }
}
