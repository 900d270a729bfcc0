/* Displacements that are negative, absolute or misaligned. */
#include "arguments/common.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// run: window=allocate
// run: window=shared

static _Alignas(64) long memory[CELLS];

SCENARIO(negative_displacements) {
    // run: window=allocate
    long got = 0;
    MPI_Datatype l = MPI_LONG;
    begin();
    REFUSED(MPI_Put(&one, 1, l, peer, -1, 1, l, win)); // expect: error disp-negative ranks=0,1
    // expect: error disp-negative
    REFUSED(MPI_Accumulate(&one, 1, l, peer, INTPTR_MIN, 1, l, MPI_SUM, win));
    REFUSED(MPI_Fetch_and_op(&one, &got, l, peer, -1, MPI_SUM, win)); // expect: error disp-negative
    /* Both libraries refuse these themselves: a read, and a write whose bytes lie inside. */
    // expect: error disp-negative
    RAISES(MPI_ERR_DISP, MPI_Put(&one, 1, l, peer, -1, 1, placed(l, 8), win));
    RAISES(MPI_ERR_DISP, MPI_Get(&got, 1, l, peer, -1, 1, l, win)); // expect: error disp-negative
    /* The library may dislike these; they draw no finding. */
    MPI_Put(&one, 0, l, peer, -1, 0, l, win);
    MPI_Put(&one, 1, l, MPI_PROC_NULL, -1, 1, l, win);
    end();
    CHECK(cells_are_clear() && got == 0);
}

SCENARIO(negative_displacements_on_a_shared_window) {
    // run: window=shared
    MPI_Datatype l = MPI_LONG;
    long got = 0;
    begin();
    // expect: error disp-negative
    // expect: error out-of-bounds
    REFUSED(MPI_Get(&got, 1, l, peer, -1, 1, l, win));
    MPI_Get(&got, 1, l, peer, -1, 1, placed(l, 8), win); // expect: error disp-negative
    end();
}

SCENARIO(addresses_in_the_target_type) {
    // run: window=allocate
    static long in_data;
    long on_stack = 0, *on_heap = malloc(sizeof *on_heap);
    MPI_Datatype l = MPI_LONG;
    begin();
    const long *places[] = {&in_data, &on_stack, on_heap, cells};
    for (int i = 0; i < 4; i++) {
        MPI_Datatype absolute = placed(l, address_of(places[i]));
        // expect: error type-absolute count=8
        REFUSED(MPI_Put(&one, 1, l, peer, 0, 1, absolute, win));
    }
    /* Far away, but no address of this process. */
    MPI_Datatype far = placed(l, (MPI_Aint)1 << 60);
    REFUSED(MPI_Put(&one, 1, l, peer, 0, 1, far, win)); // expect: error out-of-bounds
    end();
    CHECK(cells_are_clear());
    free(on_heap);
}

SCENARIO(misaligned_accumulates) {
    const int small = 1, zero = 0;
    int old[2];
    long got[2];
    MPI_Datatype l = MPI_LONG;
    remake_window(memory, sizeof memory, 1, MPI_INFO_NULL);
    clear_cells();
    begin();
    // expect: warning atomic-misaligned ranks=0,1
    WORKS(MPI_Accumulate(&one, 1, l, peer, 4, 1, l, MPI_SUM, win));
    // expect: warning atomic-misaligned
    WORKS(MPI_Get_accumulate(&one, 1, l, &got[0], 1, l, peer, 17, 1, l, MPI_SUM, win));
    // expect: warning atomic-misaligned
    WORKS(MPI_Fetch_and_op(&small, &old[0], MPI_INT, peer, 34, MPI_SUM, win));
    // expect: warning atomic-misaligned
    WORKS(MPI_Compare_and_swap(&small, &zero, &old[1], MPI_INT, peer, 41, win));
    // expect: warning atomic-misaligned
    WORKS(MPI_Accumulate(&one, 1, l, peer, 64, 1, placed(l, 4), MPI_SUM, win));
    /* Only the second element. */
    const long two[] = {1, 1};
    // expect: warning atomic-misaligned
    WORKS(MPI_Accumulate(two, 2, l, peer, 128, 2, resized(l, 0, 12), MPI_SUM, win));
    end();
    long sum = 0;
    memcpy(&sum, (char *)cells + 4, sizeof sum);
    CHECK(sum == 1);
}

SCENARIO(alignment_that_suffices) {
    // run: window=allocate
    const short small = 1;
    const double complex_number[2] = {1, 2};
    MPI_Datatype l = MPI_LONG, z = MPI_C_DOUBLE_COMPLEX;
    remake_window(memory, sizeof memory, 1, MPI_INFO_NULL);
    clear_cells();
    begin();
    WORKS(MPI_Put(&one, 1, l, peer, 1, 1, l, win)); /* not atomic */
    WORKS(MPI_Accumulate(&small, 1, MPI_SHORT, peer, 18, 1, MPI_SHORT, MPI_SUM, win));
    WORKS(MPI_Accumulate(&one, 1, l, peer, 28, 1, placed(l, 4), MPI_SUM, win));
    /* These two need less alignment than their size. */
    WORKS(MPI_Accumulate(complex_number, 1, z, peer, 72, 1, z, MPI_SUM, win));
    WORKS(MPI_Accumulate((int[]){1, 2}, 1, MPI_2INT, peer, 100, 1, MPI_2INT, MPI_MAXLOC, win));
    end();
    CHECK(cells[4] == 1);
}

/* Either the offset or the address is aligned. MPICH 4.0.2 misplaces the data, within `memory`. */
SCENARIO(window_with_a_misaligned_base) {
    // run: window=create
    remake_window((char *)memory + 68, 64, 1, MPI_INFO_NULL);
    begin();
    WORKS(MPI_Accumulate(&one, 1, MPI_LONG, peer, 4, 1, MPI_LONG, MPI_SUM, win));
    WORKS(MPI_Accumulate(&one, 1, MPI_LONG, peer, 16, 1, MPI_LONG, MPI_SUM, win));
    // expect: warning atomic-misaligned
    WORKS(MPI_Accumulate(&one, 1, MPI_LONG, peer, 34, 1, MPI_LONG, MPI_SUM, win));
    end();
}
