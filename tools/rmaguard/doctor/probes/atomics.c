/* All ranks update the same counters on rank 0, which takes part: libraries often serve a local
 * origin in another way than a remote one. */
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>

enum { OWNER = 0, COUNTERS = 40 };

struct tally {
    uint64_t drawn; /* how many values this rank has taken from the first counter */
    uint64_t sum;   /* of those */
};

static void add(MPI_Win win, struct tally *tally) {
    uint64_t ones[COUNTERS];
    for (int i = 0; i < COUNTERS; i++)
        ones[i] = 1;
    uint64_t ticket = 0;
    CALL(Fetch_and_op, ones, &ticket, MPI_UINT64_T, OWNER, 0, MPI_SUM, win);
    CALL(Accumulate, ones, COUNTERS - 1, MPI_UINT64_T, OWNER, sizeof ticket, COUNTERS - 1,
         MPI_UINT64_T, MPI_SUM, win);
    CALL(Win_flush, OWNER, win);
    tally->drawn++;
    tally->sum += ticket;
}

static void swap(MPI_Win win, struct tally *tally) {
    static uint64_t guess;
    uint64_t next = guess + 1;
    uint64_t found = 0;
    CALL(Compare_and_swap, &next, &guess, &found, MPI_UINT64_T, OWNER, 0, win);
    CALL(Win_flush, OWNER, win);
    if (found == guess) {
        tally->drawn++;
        tally->sum += found;
    }
    guess = found == guess ? next : found;
}

static void check(const uint64_t *counters, int used, struct tally all) {
    for (int i = 0; i < used; i++)
        if (counters[i] != all.drawn)
            fail("%d ranks added 1 to a counter %" PRIu64 " times, and it stands at %" PRIu64,
                 world.size, all.drawn, counters[i]);
    if (all.drawn == 0)
        fail("no rank could change a counter that nobody else had changed");
    if (all.sum != all.drawn * (all.drawn - 1) / 2)
        fail("%d ranks raised a counter to %" PRIu64 ", but did not fetch each value once",
             world.size, all.drawn);
}

static void contend(void (*update)(MPI_Win, struct tally *), int used) {
    uint64_t *counters = NULL;
    MPI_Win win = plain_window(COUNTERS * sizeof *counters, &counters);
    struct tally own = {0};
    CALL(Win_lock_all, 0, win);
    for (struct batches batches = {0}; next_batch(&batches);) {
        for (uint64_t round = batches.first; round < batches.end; round++) {
            update(win, &own);
            if (world.rank == OWNER) /* or it might be done before it serves anyone else */
                let_others_run();
        }
    }
    CALL(Win_unlock_all, win);
    struct tally all = {.drawn = sum_over_ranks(own.drawn)};
    all.sum = sum_over_ranks(own.sum);
    if (world.rank == OWNER) {
        CALL(Win_lock, MPI_LOCK_EXCLUSIVE, OWNER, 0, win);
        check(counters, used, all);
        CALL(Win_unlock, OWNER, win);
    }
    CALL(Win_free, &win);
    pass("%d ranks raised a counter to %" PRIu64 ", and fetched each value once", world.size,
         all.drawn);
}

void probe_atomicity(void) {
    contend(add, COUNTERS);
}

void probe_compare_and_swap(void) {
    contend(swap, 1);
}
