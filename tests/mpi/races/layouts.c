/* Races are found by the byte: through derived datatypes, and through any window over the memory.
 */
#include "races/common.h"

static _Alignas(64) char memory[512];

static void fence(void) {
    MPI_Win_fence(0, win);
}

static void open_over(char *base, int unit, MPI_Info info, MPI_Win *window) {
    MPI_Win_create(base, sizeof memory / 2, unit, info, WORLD, window);
    MPI_Win_fence(0, *window);
}

#define PUT_BYTES(count, at) MPI_Put(ones, count, MPI_BYTE, 1, at, count, MPI_BYTE, win)
#define PUT_TYPED(bytes, at, count, type) MPI_Put(ones, bytes, MPI_BYTE, 1, at, count, type, win)

static void derived_datatypes(void) {
    MPI_Datatype comb, nested, sparse;
    MPI_Type_vector(4, 3, 8, MPI_BYTE, &comb); /* 0..2, 8..10, 16..18, 24..26 */
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){64, 5}, (MPI_Datatype[]){comb, MPI_BYTE},
                           &nested);
    MPI_Type_create_resized(MPI_BYTE, 0, 8, &sparse);
    MPI_Type_commit(&comb);
    MPI_Type_commit(&nested);
    MPI_Type_commit(&sparse);
    open_over(memory, 1, MPI_INFO_NULL, &win);

    ON(0, PUT_TYPED(12, 0, 1, comb));
    ON(1, PUT_TYPED(12, 3, 1, comb));
    ON(0, PUT_TYPED(4, 6, 4, sparse));
    ON(1, PUT_TYPED(4, 7, 4, sparse));
    fence();
    ON(0, PUT_TYPED(12, 0, 1, comb)); // site: comb
    ON(1, PUT_BYTES(6, 19));          // expect: error race-rma with=comb message="byte 24 of"
    fence();
    ON(0, PUT_TYPED(14, 0, 1, nested)); // site: nested
    ON(1, PUT_BYTES(57, 7));
    ON(1, PUT_TYPED(3, 90, 3, sparse)); // expect: error race-rma with=nested message="byte 90 of"
    fence();

    MPI_Win_free(&win);
    MPI_Type_free(&comb);
    MPI_Type_free(&nested);
    MPI_Type_free(&sparse);
}

static void element_boundaries(void) {
    open_over(memory, sizeof(int), MPI_INFO_NULL, &win);
    ON(0, COMBINE(1, 0, MPI_SUM));
    ON(1, COMBINE(1, 2, MPI_SUM));
    fence();
    ON(0, COMBINE(1, 0, MPI_SUM)); // site: aligned
    // expect: warning atomic-misaligned
    ON(1, COMBINE(1, 1, MPI_SUM)); // expect: error race-acc-type with=aligned
    fence();
    MPI_Win_free(&win);
}

static void reading_under_same_op(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ops", "same_op");
    open_over(memory, sizeof(long), info, &win);
    MPI_Info_free(&info);
    ON(0, COMBINE(1, 0, MPI_SUM)); // site: same_op
    ON(1, FETCH_AT(1, 0));         // expect: warning info-accumulate-ops with=same_op
    fence();
    MPI_Win_free(&win);
}

#define SUM_THROUGH(window, cell)                                                                  \
    MPI_Accumulate(ones, BLOCK, MPI_LONG, 1, cell, BLOCK, MPI_LONG, MPI_SUM, window)

static void overlapping_windows(void) {
    MPI_Win shifted;
    open_over(memory, sizeof(long), MPI_INFO_NULL, &win);
    open_over(memory + 8 * sizeof(long), sizeof(long), MPI_INFO_NULL, &shifted);
    ON(0, SUM_THROUGH(win, 0));
    ON(1, SUM_THROUGH(shifted, 0));
    ON(0, READ(1, 16));
    ON(1, MPI_Get(got, BLOCK, MPI_LONG, 1, 8, BLOCK, MPI_LONG, shifted));
    fence();
    MPI_Win_fence(0, shifted);
    ON(0, SUM_THROUGH(win, 8));     // site: first_window
    ON(1, SUM_THROUGH(shifted, 0)); // expect: error race-overlapping-windows with=first_window
    fence();
    MPI_Win_fence(0, shifted);
    MPI_Win_free(&shifted);
    MPI_Win_free(&win);
}

static void dynamic_window(void) {
    MPI_Aint at;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, memory, sizeof memory);
    MPI_Get_address(memory, &at);
    MPI_Bcast(&at, 1, MPI_AINT, 1, WORLD);
    fence();
    PUT_BYTES(32, at + (rank ? 32 : 0));
    fence();
    PUT_BYTES(32, at + (rank ? 31 : 0)); // expect: error race-rma with=itself ranks=0,1
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_detach(win, memory);
    MPI_Win_free(&win);
}

SCENARIO(by_the_byte) {
    // run: checks=races window=none
    // run: checks=races window=none hosts=2
    derived_datatypes();
    element_boundaries();
    reading_under_same_op();
    overlapping_windows();
    dynamic_window();
}
