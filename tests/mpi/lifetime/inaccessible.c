/* Memory that is given to a window must be there. */
#include "lifetime/common/memory.h"

// run: window=none halt

/* Three pages, of which the middle one is not mapped. */
static char *pages_with_a_hole(void) {
    char *memory = new_pages(3);
    CHECK(munmap(memory + pages(1), pages(1)) == 0);
    return memory;
}

SCENARIO(null_base) {
    EXPOSE(NULL, SIZE); // expect: error win-memory-invalid
}

SCENARIO(hole_in_the_middle_on_one_rank) {
    char *memory = rank == 1 ? pages_with_a_hole() : new_pages(3);
    EXPOSE(memory, pages(3)); // expect: error win-memory-invalid ranks=1
}

SCENARIO(one_byte_past_the_mapping) {
    char *memory = pages_with_a_hole();
    EXPOSE(memory, pages(1) + 1); // expect: error win-memory-invalid
}

SCENARIO(protected_page) {
    char *memory = new_pages(1);
    CHECK(mprotect(memory, pages(1), PROT_NONE) == 0);
    EXPOSE(memory, SIZE); // expect: error win-memory-invalid
}

SCENARIO(attached) {
    OPEN_DYNAMIC();
    char *memory = pages_with_a_hole();
    MPI_Win_attach(win, memory + pages(1), SIZE); // expect: error win-memory-invalid
}

SCENARIO(up_to_the_edge_of_a_hole) {
    // run: window=none
    char *memory = pages_with_a_hole();
    EXPOSE(memory, pages(1));
    use_window(memory);
    MPI_Win_free(&win);
    OPEN_DYNAMIC();
    CHECK(MPI_Win_attach(win, memory + pages(2), (MPI_Aint)pages(1)) == MPI_SUCCESS);
}

SCENARIO(empty_windows_need_no_memory) {
    // run: window=none
    void *bases[] = {NULL, MPI_BOTTOM, pages_with_a_hole() + pages(1)};
    for (int i = 0; i < 3; i++) {
        CHECK(EXPOSE(bases[i], 0) == MPI_SUCCESS);
        MPI_Win_free(&win);
    }
}

/* The check must not bring the pages in. */
SCENARIO(untouched_pages_in_two_mappings) {
    // run: window=none
    enum { COUNT = 1 << 14 };
    static unsigned char resident[COUNT];
    size_t touched = 0;
    char *memory = new_pages(COUNT);
    CHECK(madvise(memory + pages(COUNT / 2), pages(COUNT / 2), MADV_DONTDUMP) == 0);
    EXPOSE(memory, pages(COUNT));
    use_window(memory);
    CHECK(mincore(memory, pages(COUNT), resident) == 0);
    for (size_t i = 0; i < COUNT; i++)
        touched += resident[i] & 1U;
    CHECK(touched < COUNT / 4);
}

SCENARIO(constants_that_are_only_read) {
    // run: window=none
    static _Alignas(64) const long table[CELLS] = {7};
    long value = 0;
    EXPOSE((void *)table, sizeof table);
    MPI_Win_fence(0, win);
    MPI_Get(&value, 1, MPI_LONG, peer, 0, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK(value == 7);
}
