/* Accumulates of one origin, which only accumulate_ordering puts in order. */
#include "races/common.h"

#define ADD_AS(type, op) MPI_Accumulate(ones, BLOCK, type, peer, 0, BLOCK, type, op, win)

SCENARIO(one_origin_with_two_types) {
    // run: checks=races window=none
    static const char *const orderings[] = {"rar,raw,war,waw", "waw", "raw,war"};
    for (int i = 0; i < 3; i++) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "accumulate_ordering", orderings[i]);
        MPI_Win_allocate(sizeof got, sizeof *got, info, WORLD, &cells, &win);
        MPI_Info_free(&info);
        MPI_Win_lock_all(0, win);
        ADD_AS(MPI_DOUBLE, MPI_REPLACE); // site: real
        ADD_AS(MPI_LONG, MPI_SUM);       // expect: error race-acc-type with=real count=2
        MPI_Win_flush(peer, win);
        ADD_AS(MPI_DOUBLE, MPI_REPLACE);
        ADD_AS(MPI_DOUBLE, MPI_SUM);
        MPI_Win_unlock_all(win);
        MPI_Win_free(&win);
    }
}
