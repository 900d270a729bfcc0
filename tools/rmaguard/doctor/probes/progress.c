/* Whether a passive-target epoch completes while its target does something else. */
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

enum { TAG = 1 };

static void raise_flag(MPI_Win win, int target, uint64_t value, int lock) {
    CALL(Win_lock, lock, target, 0, win);
    CALL(Accumulate, &value, 1, MPI_UINT64_T, target, 0, 1, MPI_UINT64_T, MPI_REPLACE, win);
    CALL(Win_unlock, target, win);
}

/* The standard promises progress to a target that is blocked in any MPI call. */
static void wait_in_receive(MPI_Win win, const uint64_t *flag, int origin, uint64_t round) {
    CALL(Recv, NULL, 0, MPI_BYTE, origin, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, world.rank, 0, win);
    if (*flag < round) /* the origin may be ahead by now */
        fail("MPI_Win_unlock returned on rank %d before its update had reached rank %d", origin,
             world.rank);
    CALL(Win_unlock, world.rank, win);
}

void probe_progress(void) {
    uint64_t *flag = NULL;
    MPI_Win win = plain_window(sizeof *flag, &flag);
    uint64_t epochs = 0;
    for (struct batches batches = {0}; next_batch(&batches);) {
        int partner = partner_of(world.rank, world.size, batches.number);
        for (uint64_t round = batches.first; round < batches.end; round++) {
            if (world.rank < partner) {
                raise_flag(win, partner, round, MPI_LOCK_EXCLUSIVE);
                CALL(Ssend, NULL, 0, MPI_BYTE, partner, TAG, MPI_COMM_WORLD);
                epochs++;
            } else if (world.rank > partner) {
                wait_in_receive(win, flag, partner, round);
            }
        }
    }
    CALL(Win_free, &win);
    pass("%" PRIu64 " lock epochs completed while their target was in MPI_Recv",
         sum_over_ranks(epochs));
}

enum wait_kind { BY_SYNC, BY_FETCH, MANNERS };

static uint64_t look(MPI_Win win, const volatile uint64_t *flag, enum wait_kind wait_kind) {
    if (wait_kind == BY_SYNC) {
        CALL(Win_sync, win);
        return *flag;
    }
    uint64_t unused = 0;
    uint64_t value = 0;
    CALL(Fetch_and_op, &unused, &value, MPI_UINT64_T, world.rank, 0, MPI_NO_OP, win);
    CALL(Win_flush_local, world.rank, win);
    return value;
}

static double timeout(void) {
    return 0.5 + 30 * world.barrier_seconds;
}

/* The target gives up in time, so no hang has to be waited for. */
static bool starves(MPI_Win win, const uint64_t *flag, enum wait_kind wait_kind, int turn) {
    uint64_t value = 1 + (uint64_t)turn + 2 * (uint64_t)wait_kind;
    int partner = partner_of(world.rank, world.size, turn);
    bool gave_up = false;
    if (world.rank < partner) {
        CALL(Recv, NULL, 0, MPI_BYTE, partner, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        /* Until the target has left MPI_Send, which would make the progress for it. */
        usleep((useconds_t)(1e6 * (0.02 + 3 * world.barrier_seconds)));
        raise_flag(win, partner, value, MPI_LOCK_SHARED);
    } else if (world.rank > partner) {
        CALL(Win_lock, MPI_LOCK_SHARED, world.rank, 0, win);
        CALL(Send, NULL, 0, MPI_BYTE, partner, TAG, MPI_COMM_WORLD);
        double until = seconds_now() + timeout();
        while (!gave_up && look(win, flag, wait_kind) != value) {
            gave_up = seconds_now() > until;
            sched_yield();
        }
        CALL(Win_unlock, world.rank, win);
    }
    return sum_over_ranks(gave_up) > 0;
}

void probe_polling(void) {
    uint64_t *flag = NULL;
    MPI_Win win = plain_window(sizeof *flag, &flag);
    bool starved[MANNERS] = {false};
    for (enum wait_kind wait_kind = BY_SYNC; wait_kind < MANNERS; wait_kind++)
        for (int turn = 0; turn < 2 && !starved[wait_kind]; turn++)
            starved[wait_kind] = starves(win, flag, wait_kind, turn);
    CALL(Win_free, &win);
    if (world.rank == 0 && (starved[BY_SYNC] || starved[BY_FETCH]))
        fail("an update did not arrive in %.1f s while its target polled with %s%s%s", timeout(),
             starved[BY_SYNC] ? "MPI_Win_sync" : "",
             starved[BY_SYNC] && starved[BY_FETCH] ? ", nor with " : "",
             starved[BY_FETCH] ? "MPI_Fetch_and_op on itself" : "");
    pass("updates reached targets that polled with MPI_Win_sync, and with MPI_Fetch_and_op");
}
