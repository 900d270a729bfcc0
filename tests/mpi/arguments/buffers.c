/* Counts, and the origin's own buffers. */
#include "arguments/common.h"

#include <sys/mman.h>
#include <unistd.h>

// run: window=allocate
// run: window=shared

static size_t page;

/* Gives the middle one of three pages, which alone has that protection. */
static char *page_with(int protection) {
    page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, protection) == 0);
    return pages + page;
}

SCENARIO(negative_counts) {
    MPI_Datatype l = MPI_LONG;
    MPI_Request r;
    long got = 0;
    begin();
    // expect: error count-negative ranks=0,1
    RAISES(MPI_ERR_COUNT, MPI_Put(&one, -1, l, peer, 0, 1, l, win));
    // expect: error count-negative
    RAISES(MPI_ERR_COUNT, MPI_Get(&got, 1, l, peer, 0, -1, l, win));
    // expect: error count-negative
    RAISES(MPI_ERR_COUNT, MPI_Accumulate(&one, -1, l, peer, 0, -1, l, MPI_SUM, win));
    // expect: error count-negative
    RAISES(MPI_ERR_COUNT, MPI_Rput(&one, 1, l, peer, 0, -2147483647 - 1, l, win, &r));
    /* Under MPI_NO_OP the origin is not looked at, though the library may. */
    MPI_Get_accumulate(NULL, -1, l, &got, 1, l, peer, 0, 1, l, MPI_NO_OP, win);
    WORKS(MPI_Put(&one, 0, l, peer, 0, 0, l, win));
    end();
    CHECK(cells_are_clear());
}

SCENARIO(negative_result_count) {
    // run: halt
    MPI_Datatype l = MPI_LONG;
    long got = 0;
    begin();
    // expect: error count-negative
    MPI_Get_accumulate(&one, 1, l, &got, -1, l, peer, 0, 1, l, MPI_SUM, win);
}

#define BAD_BUFFER(call) RAISES(MPI_ERR_BUFFER, call)

SCENARIO(null_buffer_in_a_later_call) {
    const long *volatile buffers[] = {&one, NULL};
    begin();
    for (volatile int i = 0; i < 2; i++)
        // expect: error buffer-invalid
        RAISES(i ? MPI_ERR_BUFFER : 0, MPI_Put(buffers[i], 1, MPI_LONG, peer, i, 1, MPI_LONG, win));
    end();
}

SCENARIO(failed_mapping_in_a_later_call) {
    const long *volatile buffers[] = {&one, MAP_FAILED};
    begin();
    for (volatile int i = 0; i < 2; i++)
        // expect: error buffer-invalid
        RAISES(i ? MPI_ERR_BUFFER : 0, MPI_Put(buffers[i], 1, MPI_LONG, peer, i, 1, MPI_LONG, win));
    end();
}

SCENARIO(unreadable_buffer_after_calls_that_move_nothing) {
    const char *unreadable = page_with(PROT_NONE);
    begin();
    for (volatile int i = 0; i < 3; i++) {
        int target = i == 0 ? MPI_PROC_NULL : peer, n = i != 1;
        // expect: error buffer-invalid
        int error = MPI_Put(unreadable, n, MPI_LONG, target, 0, n, MPI_LONG, win);
        RAISES(i == 2 ? MPI_ERR_BUFFER : 0, error);
    }
    end();
}

SCENARIO(null_buffer_under_the_default_handler) {
    // run: window=create aborts
    MPI_Win_lock_all(0, win);
    if (rank == 1)
        MPI_Get(NULL, 12, MPI_LONG, peer, 0, 12, MPI_LONG, win); // expect: error buffer-invalid
    MPI_Win_unlock_all(win);
}

SCENARIO(buffers_that_cannot_be_used) {
    // skip: address: its allocator maps the page again
    MPI_Datatype l = MPI_LONG;
    char *short_one = page_with(PROT_NONE) - 15, *constant = page_with(PROT_READ);
    int value = 1, old = 0;
    begin();
    BAD_BUFFER(MPI_Put(short_one, 2, l, peer, 0, 2, l, win)); // expect: error buffer-invalid
    BAD_BUFFER(MPI_Get(constant, 1, l, peer, 0, 1, l, win));  // expect: error buffer-invalid
    // expect: error buffer-invalid
    BAD_BUFFER(MPI_Compare_and_swap(&value, NULL, &old, MPI_INT, peer, 0, win));
    char *unmapped = page_with(PROT_NONE);
    munmap(unmapped, page);
    // expect: error buffer-invalid
    BAD_BUFFER(MPI_Fetch_and_op(&one, unmapped, l, peer, 0, MPI_SUM, win));
    end();
    CHECK(cells_are_clear());
}

SCENARIO(buffers_that_only_look_invalid) {
    MPI_Datatype l = MPI_LONG;
    const char *constant = page_with(PROT_READ);
    char *guard = page_with(PROT_NONE);
    long *before = (long *)guard - 1, *after = (long *)(guard + page), got = 0;
    *before = 2, *after = 3;
    begin();
    WORKS(MPI_Put(before, 1, l, peer, 0, 1, l, win));
    WORKS(MPI_Put(before, 1, resized(l, 0, 64), peer, 1, 1, l, win));
    WORKS(MPI_Put(before, 1, couple(l, 0, l, (MPI_Aint)page + 8), peer, 2, 2, l, win));
    WORKS(MPI_Put(guard, 1, placed(l, (MPI_Aint)page), peer, 4, 1, l, win));
    WORKS(MPI_Put(MPI_BOTTOM, 1, placed(l, address_of(after)), peer, 5, 1, l, win));
    WORKS(MPI_Put(constant, 1, l, peer, 6, 1, l, win));
    WORKS(MPI_Put(guard, 0, l, peer, 7, 0, l, win));
    WORKS(MPI_Put(guard, 1, l, MPI_PROC_NULL, 7, 1, l, win));
    WORKS(MPI_Get_accumulate(guard, 0, l, &got, 1, l, peer, 7, 1, l, MPI_NO_OP, win));
    flush();
    WORKS(MPI_Fetch_and_op(NULL, &got, l, peer, 7, MPI_NO_OP, win));
    end();
    CHECK(cells[0] == 2 && cells[1] == 2 && cells[2] == 2);
    CHECK(cells[3] == 3 && cells[4] == 3 && cells[5] == 3);
}

SCENARIO(result_on_the_origin) {
    static long a[16];
    static int word, zero;
    MPI_Datatype l = MPI_LONG, evens = vector(3, 1, 2, l);
    MPI_Request r;
    begin();
    MPI_Fetch_and_op(a, a, l, peer, 0, MPI_SUM, win); // expect: error result-overlap ranks=0,1
    // expect: error result-overlap
    MPI_Compare_and_swap(&word, &zero, &word, MPI_INT, peer, 1, win);
    // expect: error result-overlap
    MPI_Get_accumulate(a + 1, 2, l, a + 2, 2, l, peer, 2, 2, l, MPI_SUM, win);
    // expect: error result-overlap
    int code = MPI_Rget_accumulate(a + 4, 1, evens, a + 8, 3, l, peer, 4, 3, l, MPI_SUM, win, &r);
    wait_if_issued(code, &r);
    end();
}

SCENARIO(result_beside_the_origin) {
    // run: window=allocate
    long a[] = {1, 9, 2, 9, 3, 9, 9};
    int word = 1, expected = 0;
    MPI_Datatype l = MPI_LONG, evens = vector(2, 1, 2, l);
    begin();
    WORKS(MPI_Get_accumulate(a, 1, evens, a + 1, 1, evens, peer, 0, 2, l, MPI_SUM, win));
    WORKS(MPI_Fetch_and_op(a + 4, a + 5, l, peer, 2, MPI_SUM, win));
    /* Libraries may refuse these aliases, though the standard does not. */
    MPI_Fetch_and_op(a + 6, a + 6, l, peer, 3, MPI_NO_OP, win);
    MPI_Compare_and_swap(&word, &expected, &expected, MPI_INT, peer, 4, win);
    end();
    CHECK(a[1] == 0 && a[3] == 0 && a[5] == 0 && cells[0] == 1 && cells[1] == 2 && cells[2] == 3);
}
