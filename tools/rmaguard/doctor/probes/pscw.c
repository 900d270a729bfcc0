/* An origin starts towards one target and then towards another. The second posts at once and the
 * first late, so a library that counts posts without their sender lets the put in too early. */
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>

enum role { ORIGIN, LATE_TARGET, EARLY_TARGET, ROLES };

static MPI_Group group_of(int rank) {
    MPI_Group everyone = MPI_GROUP_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    CALL(Comm_group, MPI_COMM_WORLD, &everyone);
    CALL(Group_incl, everyone, 1, &rank, &group);
    CALL(Group_free, &everyone);
    return group;
}

static void access_target(MPI_Win win, int target, uint64_t round) {
    MPI_Group group = group_of(target);
    CALL(Win_start, group, 0, win);
    CALL(Put, &round, 1, MPI_UINT64_T, target, 0, 1, MPI_UINT64_T, win);
    CALL(Win_complete, win);
    CALL(Group_free, &group);
}

/* A put that comes too early may need this rank's help to land. */
static void make_progress(void) {
    double until = seconds_now() + 0.002 + 3 * world.barrier_seconds;
    while (seconds_now() < until) {
        arrive("holding back its post");
        let_others_run();
    }
}

static void expose(MPI_Win win, const volatile uint64_t *cell, int origin, uint64_t round) {
    if (*cell != round - 1)
        fail("rank %d's put reached rank %d before that had posted, in round %" PRIu64
             ": MPI_Win_start took rank %d's post for it",
             origin, world.rank, round, origin + LATE_TARGET + EARLY_TARGET - world.rank % ROLES);
    MPI_Group group = group_of(origin);
    CALL(Win_post, group, 0, win);
    CALL(Win_wait, win);
    CALL(Group_free, &group);
    if (*cell != round)
        fail("MPI_Win_wait returned on rank %d without rank %d's put, in round %" PRIu64,
             world.rank, origin, round);
}

static void run_role(MPI_Win win, const uint64_t *cell, uint64_t round) {
    int role = world.rank % ROLES;
    int origin = world.rank - role;
    if (origin + ROLES > world.size)
        return;
    if (role == ORIGIN) {
        access_target(win, origin + LATE_TARGET, round);
        access_target(win, origin + EARLY_TARGET, round);
        return;
    }
    if (role == LATE_TARGET)
        make_progress();
    expose(win, cell, origin, round);
}

void probe_pscw_groups(void) {
    if (world.size < ROLES) {
        skip("it needs 3 ranks, and the job has 2");
        return;
    }
    uint64_t *cell = NULL;
    MPI_Win win = plain_window(sizeof *cell, &cell);
    struct batches batches = {0};
    while (next_batch(&batches))
        for (uint64_t round = batches.first; round < batches.end; round++)
            run_role(win, cell, round);
    CALL(Win_free, &win);
    pass("in %" PRIu64 " rounds each put waited for the post of its own target", batches.end - 1);
}
