/* Built in several ways, and run by linking_test.py. Nothing is released before the first window,
 * so that with lazy binding the import table is still unresolved then. */
#include "lifetime/common/memory.h"
#include "lifetime/common/releaser.h"

#include <dlfcn.h>
#include <stdio.h>

static char *block;

static void expose(void *base) {
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    EXPOSE(base, SIZE); // site: made
    use_window(base);
}

static void free_a_neighbour(void) {
    const _Atomic size_t *releases = dlsym(RTLD_DEFAULT, "test_allocator_releases");
    char *volatile neighbour = new_block(SIZE);
    const size_t before = releases ? *releases : 0;
    free(neighbour);
    if (releases && *releases > before)
        printf("rank %d used the test allocator\n", rank);
}

static void release_in_every_way(size_t offset) {
    if (dlsym(RTLD_DEFAULT, "test_allocator_releases"))
        release_in_a_library(NULL); /* With another allocator, a library must be bound by now. */
    expose((block = new_block(pages(1))) + offset);
    free_a_neighbour(); /* The dynamic linker may now have written to the table. */
    free(block);        // site: free
    expose((block = new_block(pages(1))) + offset);
    block = realloc(block, pages(100)); // site: realloc
    CHECK(block && *(long *)(block + offset) == 1);
    expose(block + offset);
    block = reallocarray(block, 200, pages(1)); // site: reallocarray
    CHECK(block && *(long *)(block + offset) == 1);
    expose((block = new_block(pages(1))) + offset);
    release_in_a_library(block);
    expose((block = new_pages(1)) + offset);
    CHECK(munmap(block, pages(1)) == 0); // site: munmap
}

// expect: error win-memory-freed at=free window=made count=2
// expect: error win-memory-freed at=realloc window=made count=2
// expect: error win-memory-freed at=reallocarray window=made count=2
// expect: error win-memory-freed at=library_free window=made count=2
// expect: error win-memory-freed at=munmap window=made count=2

SCENARIO(start_of_a_block) {
    release_in_every_way(0);
}

SCENARIO(middle_of_a_block) {
    release_in_every_way(SIZE);
}

static void note_unmapping(int event, void *const *details, void *seen) {
    (void)event;
    if (details[1] == block) /* The result comes first, and then the address. */
        *(bool *)seen = true;
}

SCENARIO(with_a_listener_in_ucx) {
    enum { UCM_EVENT_MUNMAP = 1 << 1, UCM_EVENT_FLAG_NO_INSTALL = 1 << 24 };
    static bool seen;
    int (*listen)(int events, int priority, void (*)(int, void *const *, void *), void *) = NULL;
    *(void **)&listen = dlsym(RTLD_DEFAULT, "ucm_set_event_handler");
    if (!listen) {
        fputs("this MPI does not use UCX\n", stderr);
        _Exit(77);
    }
    CHECK(listen(UCM_EVENT_MUNMAP | UCM_EVENT_FLAG_NO_INSTALL, 0, note_unmapping, &seen) == 0);
    release_in_every_way(SIZE);
    CHECK(seen);
}
