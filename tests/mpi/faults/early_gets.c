/* A get whose types have holes. Without the fixup, its request may end before its data has come. */
#include "support/scenario.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

// run: window=create
// run: window=allocate checks=races
// run: window=shared hosts=2
// run: window=create checks=off
// expect: note shared-not-shareable repaired at=shared_window across-hosts

/* Of a row of 2 cells, or of every other one. */
static void get_and_wait(MPI_Datatype spaced, bool spaces_result, bool spaces_target) {
    long values[3] = {0};
    MPI_Request request;
    MPI_Rget(values, spaces_result ? 1 : 2, spaces_result ? spaced : MPI_LONG, peer, 0,
             spaces_target ? 1 : 2, spaces_target ? spaced : MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(values[0] == 1 && values[1 + spaces_result] == 2 + spaces_target);
}

SCENARIO(with_holes_on_either_side) {
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < 3; i++)
        cells[i] = i + 1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    for (int sides = 0; sides < 4; sides++)
        get_and_wait(spaced, sides & 1, sides & 2);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&spaced);
}

SCENARIO(of_mixed_types) {
    // run: window=create
    struct mixed {
        char letter;
        double real;
        int whole;
    } got[2] = {0}, *own = (void *)cells;
    MPI_Datatype mixed;
    MPI_Request request;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){offsetof(struct mixed, letter),
                                        offsetof(struct mixed, real),
                                        offsetof(struct mixed, whole)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_INT}, &mixed);
    MPI_Type_commit(&mixed);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    own[1] = (struct mixed){'x', 0.5, rank};
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Rget(got, 2, mixed, peer, 0, 2, mixed, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(got[1].letter == 'x' && got[1].real == 0.5 && got[1].whole == peer);
    MPI_Win_unlock(peer, win);
    MPI_Type_free(&mixed);
}

/* The data ends with a whole item of the result's type, and then inside of one. */
SCENARIO(into_a_longer_buffer) {
    // run: window=create mpi=mpich
    // skip: intel2021: it misplaces data that end inside an item
    // skip: mpich3: it hangs if the data end inside an item
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < 3; i++)
        cells[i] = i + 1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    for (int count = 2; count <= 3; count++) {
        long values[6] = {0};
        MPI_Request request;
        MPI_Rget(values, 2, spaced, peer, 0, count, MPI_LONG, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(values[0] == 1 && values[2] == 2 && values[3] == (count == 3 ? 3 : 0) && !values[5]);
    }
    MPI_Win_unlock(peer, win);
    MPI_Type_free(&spaced);
}

/* The target stays outside MPI until the call, and a test of its request, have returned. It has the
 * numbers from 1 in every other cell, and `count` of them are fetched. */
static void get_from_absent_target(long *values, int items, MPI_Datatype type, int count) {
    _Atomic int *step = NULL;
    MPI_Win shared;
    MPI_Datatype spaced;
    MPI_Type_vector(count, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_allocate_shared(rank ? 0 : 64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &step, &shared);
    MPI_Win_shared_query(shared, 0, &(MPI_Aint){0}, &(int){0}, &step);
    *step = 0;
    for (long i = 0; i < count; i++)
        cells[2 * i] = i + 1;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        *step = 1;
    while (*step < rank + 1)
        sched_yield();
    if (rank == 0) {
        MPI_Request request;
        MPI_Rget(values, items, type, 1, 0, 1, spaced, win, &request);
        MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE);
        *step = 2;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&shared);
    MPI_Type_free(&spaced);
}

SCENARIO(without_waiting_for_the_target) {
    // run: window=create mpi=mpich
    long values[2] = {0};
    get_from_absent_target(values, 2, MPI_LONG, 2);
    CHECK(rank || (values[0] == 1 && values[1] == 2));
}

/* The data ends at each place of two items, whose blocks are not in the order of their addresses.
 */
SCENARIO(into_part_of_an_item_without_waiting) {
    // run: window=create mpi=mpich
    // run: window=allocate mpi=mpich
    // run: window=create checks=off mpi=mpich
    // skip: mpich3 window=create: it hangs if the data end inside an item
    static const int places[] = {3, 4, 0, 1, 8, 9, 5, 6};
    MPI_Datatype crossed;
    MPI_Type_create_indexed_block(2, 2, (int[]){3, 0}, MPI_LONG, &crossed);
    MPI_Type_commit(&crossed);
    for (int count = 1; count <= 8; count++) {
        long values[10] = {0};
        long expected[10] = {0};
        for (int i = 0; i < count; i++)
            expected[places[i]] = i + 1;
        get_from_absent_target(values, 2, crossed, count);
        CHECK(rank || memcmp(values, expected, sizeof values) == 0);
    }
    MPI_Type_free(&crossed);
}
