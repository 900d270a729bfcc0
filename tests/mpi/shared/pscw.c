/* Posts and starts are matched pair by pair, however far ranks run ahead of each other. */
#include "support/scenario.h"

#include <unistd.h>

// expect: note shared-not-shareable repaired at=shared_window across-hosts

enum { ROUNDS = 120, LATE_US = 1000, EXPOSED = -1 };

/* Changes from round to round, and takes in the rank itself and empty groups. */
static bool sends(int origin, int target, long round) {
    if (round % 3 < 2)
        return target == (origin ^ (1 + (int)(round % 3)));
    return (origin * 5L + target * 3L + round / 3) % 7 < 2;
}

static MPI_Group partners(bool as_origin, long round) {
    int members[MAX_RANKS], count = 0;
    MPI_Group group;
    for (int other = 0; other < ranks; other++)
        if (as_origin ? sends(rank, other, round) : sends(other, rank, round))
            members[count++] = other;
    MPI_Group_incl(everyone(), count, members, &group);
    return group;
}

static void dawdle(long round, int phase) {
    if ((round / 5) % ranks == rank && round % 2 == phase)
        usleep(LATE_US);
}

static void end_exposure(bool by_testing) {
    int over = 0;
    while (by_testing && !over)
        MPI_Win_test(win, &over);
    if (!by_testing)
        MPI_Win_wait(win);
}

/* A put that lands before its post is overwritten; one that lands after the wait is missed. */
static void exchange(long round, int assertion) {
    dawdle(round, 0);
    for (int origin = 0; origin < ranks; origin++)
        cells[origin] = EXPOSED;
    MPI_Win_post(partners(false, round), assertion, win); // expect: note pscw-overlap
    if (assertion == MPI_MODE_NOCHECK)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_start(partners(true, round), assertion, win);
    dawdle(round, 1);
    for (int target = 0; target < ranks; target++)
        if (sends(rank, target, round))
            MPI_Put(&round, 1, MPI_LONG, target, rank, 1, MPI_LONG, win);
    MPI_Win_complete(win);
    end_exposure(round % 4 == 1);
    for (int origin = 0; origin < ranks; origin++)
        CHECK(cells[origin] == (sends(origin, rank, round) ? round : EXPOSED));
}

static void test_fails_until_the_last_complete(void) {
    int over = 0;
    if (rank == 0)
        MPI_Win_post(everyone(), 0, win);
    for (int origin = 0; origin < ranks; origin++) {
        if (rank == 0)
            MPI_Win_test(win, &over);
        CHECK(!over);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == origin) {
            MPI_Win_start(group_of(0), 0, win);
            PUT(0);
            MPI_Win_complete(win);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        end_exposure(true);
    CHECK(rank != 0 || cells[ranks - 1] == 1);
}

SCENARIO(alternating_groups_under_skew) {
    // run: window=shared ranks=4
    // run: window=shared ranks=4 hosts=2
    for (long round = 0; round < ROUNDS; round++)
        exchange(round, 0);
    /* Unchecked rounds must leave no token behind for the checked ones. */
    for (long round = 0; round < ROUNDS; round++)
        exchange(round, round % 7 == 0 ? MPI_MODE_NOCHECK : 0);
    clear_cells();
    test_fails_until_the_last_complete();
}
