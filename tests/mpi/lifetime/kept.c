/* Releases that come close to a window's memory, in place or in time, and are legal. */
#include "lifetime/common/memory.h"
#include "support/threads.h"

#include <sys/wait.h>

// run: window=none

static char *block;

SCENARIO(neighbouring_blocks) {
    enum { BLOCKS = 101, SMALL = 24 }; /* With glibc, only a header lies between such blocks. */
    char *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        CHECK((blocks[i] = malloc(SMALL)) != NULL);
    block = blocks[BLOCKS / 2];
    EXPOSE(block, SMALL);
    for (int i = 0; i < BLOCKS; i++)
        if (blocks[i] != block)
            free(i % 2 ? blocks[i] : realloc(blocks[i], SIZE));
    use_window(block);
}

SCENARIO(neighbouring_pages) {
    block = new_pages(3);
    EXPOSE(block + pages(1), pages(1));
    CHECK(munmap(block, pages(1)) == 0 && munmap(block + pages(2), pages(1)) == 0);
    use_window(block + pages(1));
}

SCENARIO(remapped_in_place) {
    block = new_pages(3);
    EXPOSE(block, pages(1));
    CHECK(mremap(block, pages(3), pages(2), MREMAP_MAYMOVE) == block);
    CHECK(mremap(block, pages(2), pages(3), 0) == block);
    CHECK(mremap(block, pages(1), pages(2), 0) == MAP_FAILED);
    use_window(block);
}

SCENARIO(beside_a_detached_segment) {
    char *higher = new_segment(1), *lower = new_segment(1);
    EXPOSE(higher, SIZE);
    CHECK(shmdt(lower) == 0);
    use_window(higher);
}

SCENARIO(after_the_window_is_freed) {
    for (int i = 0; i < 3; i++) { /* The allocators hand out the same addresses again. */
        EXPOSE(block = new_block(SIZE), SIZE);
        use_window(block);
        MPI_Win_free(&win);
        free(block);
        EXPOSE(block = new_pages(1), SIZE);
        use_window(block);
        MPI_Win_free(&win);
        munmap(block, pages(1));
        MPI_Alloc_mem(SIZE, MPI_INFO_NULL, &block);
        EXPOSE(block, SIZE);
        MPI_Win_free(&win);
        CHECK(MPI_Free_mem(block) == MPI_SUCCESS);
    }
}

SCENARIO(after_a_detach_or_without_one) {
    char *staying = new_block(pages(2));
    OPEN_DYNAMIC();
    MPI_Win_attach(win, staying, SIZE);
    for (int i = 0; i < 3; i++) {
        MPI_Win_attach(win, block = new_block(SIZE), SIZE);
        CHECK(MPI_Win_detach(win, block) == MPI_SUCCESS);
        free(block);
    }
    MPI_Win_free(&win);
    free(staying);
}

SCENARIO(under_an_empty_window) {
    EXPOSE(block = new_block(SIZE), 0);
    free(block);
    CHECK(MPI_Win_fence(0, win) == MPI_SUCCESS);
}

static int release_block(MPI_Win window, int key, void *value, void *state) {
    (void)window, (void)key, (void)state;
    free(value);
    block = NULL;
    return MPI_SUCCESS;
}

SCENARIO(in_an_attribute_callback) {
    int key = MPI_KEYVAL_INVALID;
    EXPOSE(block = new_block(SIZE), SIZE);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, release_block, &key, NULL);
    MPI_Win_set_attr(win, key, block);
    use_window(block);
    MPI_Win_free(&win);
    CHECK(block == NULL);
}

SCENARIO(in_a_child_of_fork) {
    int status = -1;
    EXPOSE(block = new_block(SIZE), SIZE);
    const pid_t child = fork();
    if (child == 0) {
        free(block);
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    use_window(block);
}

/* The window is dynamic, since MPICH over UCX aborts if one from MPI_Win_create is left. */
SCENARIO(after_finalize) {
    OPEN_DYNAMIC(); // expect: note win-leaked
    MPI_Win_attach(win, block = new_block(SIZE), SIZE);
    MPI_Finalize();
    free(block);
}

SCENARIO(with_the_window_that_allocated_it_last) {
    // run: window=allocate
    // run: window=shared
    MPI_Win owner = win;
    EXPOSE(cells, SIZE);
    MPI_Win_free(&win);
    win = owner;
    use_window(cells);
}

SCENARIO(with_a_window_that_only_borrowed_it) {
    // run: window=create
    MPI_Win first = win;
    EXPOSE(cells, SIZE);
    MPI_Win_free(&first);
    use_window(cells);
}

static atomic_bool windows_are_done;

static void make_windows_or_churn(int thread) {
    while (thread > 0 && !windows_are_done) {
        char *volatile other = new_block(SIZE);
        free(other);
        usleep(10);
    }
    for (int i = 0; thread == 0 && i < 50; i++) {
        EXPOSE(block = new_block(SIZE), SIZE);
        use_window(block);
        MPI_Win_free(&win);
        free(block);
    }
    windows_are_done = true;
}

THREADED_SCENARIO(on_other_threads_while_windows_come_and_go) {
    run_threads(3, make_windows_or_churn);
}
