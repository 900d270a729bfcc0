/* What the libraries' own shared windows let programs do, and so ours must. */
#include "support/scenario.h"

// run: window=shared

static MPI_Datatype long_with_an_empty_member(MPI_Aint empty_at) {
    MPI_Datatype parts[] = {MPI_LONG, MPI_DATATYPE_NULL};
    MPI_Datatype inner, outer;
    MPI_Type_contiguous(0, MPI_LONG, &parts[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, empty_at}, parts, &inner);
    MPI_Type_create_hvector(2, 1, 2 * sizeof(long), inner, &outer);
    MPI_Type_commit(&outer);
    return outer;
}

SCENARIO(empty_members_reach_nothing) {
    static const long pair[] = {3, 4};
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (MPI_Aint empty_at = -4096; empty_at <= 4096; empty_at += 8192) {
        MPI_Datatype type = long_with_an_empty_member(empty_at);
        clear_cells();
        MPI_Win_lock_all(0, win);
        CHECK(MPI_Put(pair, 2, MPI_LONG, peer, CELLS - 3, 1, type, win) == MPI_SUCCESS);
        // expect: error out-of-bounds
        int code = MPI_Put(pair, 2, MPI_LONG, peer, CELLS - 2, 1, type, win);
        CHECK(error_class(code) == MPI_ERR_RMA_RANGE);
        MPI_Win_unlock_all(win);
        CHECK(settled(CELLS - 3) == 3 && cells[CELLS - 2] == 0 && cells[CELLS - 1] == 4);
    }
}

SCENARIO(one_buffer_as_origin_and_result) {
    long values[] = {5, 6};
    MPI_Win_lock_all(0, win);
    // expect: error result-overlap
    MPI_Get_accumulate(values, 2, MPI_LONG, values, 2, MPI_LONG, peer, 0, 2, MPI_LONG, MPI_SUM,
                       win);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 5 && cells[1] == 6 && values[0] == 0 && values[1] == 0);
}
