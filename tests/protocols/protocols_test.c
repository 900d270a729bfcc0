/* Runs the protocols with threads as ranks, guarding plain data, so that ThreadSanitizer reports
 * any ordering that is too weak. It needs only libc, so that it can be cross-compiled. */
#include "weakened.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { RANKS = 5, ROUNDS = 300, CELLS = 37, CACHE_LINE = 48 /* none that exists */ };

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

static struct control ranks[RANKS];
static long cells[CELLS];
static long channel[RANKS][RANKS];
static struct backlog backlog;

void protocol_wait(unsigned *steps) {
    ++*steps;
    sched_yield();
}

/* Puts steps in order without making one happen before the next. */
static _Atomic int turn;

static void await_turn(int step) {
    while (load_relaxed(turn) != step)
        sched_yield();
}

#define AT_STEP(step, statement) (await_turn(step), (statement), store_relaxed(turn, (step) + 1))

static void fences(struct control *own) {
    for (long round = 1; round <= ROUNDS; round++) {
        for (int target = 0; target < RANKS; target++)
            channel[target][own->rank] = round;
        control_barrier(own);
        for (int origin = 0; origin < RANKS; origin++)
            REQUIRE(channel[own->rank][origin] == round);
        control_barrier(own);
    }
}

/* The distance changes each round, so posts reach ranks that are still in an earlier epoch. */
static void changing_groups(struct control *own) {
    for (long round = 1; round <= ROUNDS; round++) {
        int distance = (int)(round % RANKS);
        int target = (own->rank + distance) % RANKS;
        int origin = (own->rank + RANKS - distance) % RANKS;
        channel[own->rank][0] = -round;
        control_post(own, origin);
        control_start(own, target, true);
        REQUIRE(channel[target][0] == -round);
        channel[target][0] = round * RANKS + own->rank;
        control_complete(own, target);
        while (!control_has_completed(own, origin))
            sched_yield();
        REQUIRE(channel[own->rank][0] == round * RANKS + origin);
    }
}

static void hold_lock(struct control *own, bool exclusive) {
    struct fair_lock *lock = control_part(own, 0, PART_LOCK);
    if (own->rank < RANKS / 2)
        fair_lock_acquire(lock, exclusive);
    else
        while (!fair_lock_try(lock, exclusive))
            sched_yield();
    long before = cells[0];
    sched_yield();
    REQUIRE(cells[0] == before);
    if (exclusive)
        cells[0] = before + 1;
    fair_lock_release(lock, exclusive);
}

static void locks(struct control *own) {
    AT_STEP(own->rank, hold_lock(own, own->rank % 2 == 0));
    await_turn(RANKS);
    for (int round = 0; round < ROUNDS; round++)
        hold_lock(own, (round + own->rank) % 3 == 0);
    control_barrier(own);
    REQUIRE(cells[0] == (RANKS + 1) / 2 + RANKS * ROUNDS / 3);
}

/* Both halves of the lock's counters wrap during the test. */
static void locks_that_wrap(struct control *own) {
    struct fair_lock *lock = control_part(own, 0, PART_LOCK);
    if (own->rank == 0)
        lock->requested = lock->released = UINT64_MAX - 50 * ONE_SHARED - 50;
    control_barrier(own);
    locks(own);
}

static void add_in_bulk(struct control *own) {
    long ones[CELLS];
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    control_begin_bulk(own, 0);
    kernels[ELEMENT_I64][REDUCE_SUM](cells, ones, CELLS);
    control_end_bulk(own, 0);
}

/* Rank 1 is a second thread of rank 0's here. */
static void add_to_one(struct control *own, int cell) {
    announcement *announced = control_part(own, own->rank == 1 ? 0 : own->rank, PART_ANNOUNCEMENT);
    if (small_update_begin(announced, control_part(own, 0, PART_BULK), 0)) {
        update_atomically((struct element_update){&cells[cell], &(long){1}, .element = ELEMENT_I64,
                                                  .reduction = REDUCE_SUM},
                          sizeof(long));
        small_update_end(announced);
    } else {
        control_begin_bulk(own, 0);
        cells[cell]++;
        control_end_bulk(own, 0);
    }
}

static void accumulates(struct control *own) {
    bool in_bulk = own->rank == 2 || own->rank == 3;
    AT_STEP(own->rank, in_bulk ? add_in_bulk(own) : add_to_one(own, own->rank));
    await_turn(RANKS);
    for (int round = 0; round < ROUNDS * CELLS; round++) {
        if (!in_bulk)
            add_to_one(own, round % CELLS);
        else if (round % CELLS == 0)
            add_in_bulk(own);
    }
    control_barrier(own);
    for (int cell = 0; cell < CELLS; cell++)
        REQUIRE(cells[cell] == RANKS * ROUNDS + 2 + (cell == 0 || cell == 1 || cell == 4));
}

/* The turn is the flag: put, flush, put the flag; get the flag, flush locally, get. */
static void data_then_flag(struct control *own) {
    if (own->rank == 0)
        AT_STEP(0, (cells[0] = 1, complete_direct_access()));
    if (own->rank == 1)
        AT_STEP(1, (observe_direct_access(), REQUIRE(cells[0] == 1)));
}

/* Cell 0 stands for the library's queue and cell 1 for the target. */
static void flush_backlog(bool expected) {
    uint64_t mark = 0;
    REQUIRE(backlog_is_pending(&backlog, &mark) == expected);
    if (expected) {
        cells[1] = cells[0];
        backlog_clear(&backlog, mark);
    }
    REQUIRE(cells[1] == 7);
}

static void flush_by_another_thread(struct control *own) {
    if (own->rank == 0)
        AT_STEP(0, (cells[0] = 7, backlog_add(&backlog)));
    else
        AT_STEP(own->rank, flush_backlog(own->rank == 1));
}

static void (*scenario)(struct control *own);

static void *run_rank(void *own) {
    scenario(own);
    return NULL;
}

static void run(void (*chosen)(struct control *own)) {
    pthread_t threads[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        REQUIRE(control_init(&ranks[rank], RANKS, rank));
        control_lay_out(&ranks[rank], CACHE_LINE);
        ranks[rank].base = rank ? ranks[0].base : calloc(RANKS, ranks[0].stride);
        REQUIRE(ranks[rank].base);
    }
    memset(cells, 0, sizeof cells);
    turn = 0;
    scenario = chosen;
    for (int rank = 0; rank < RANKS; rank++)
        REQUIRE(pthread_create(&threads[rank], NULL, run_rank, &ranks[rank]) == 0);
    for (int rank = 0; rank < RANKS; rank++) {
        pthread_join(threads[rank], NULL);
        control_destroy(&ranks[rank]);
    }
    free(ranks[0].base);
}

int main(void) {
    void (*const scenarios[])(struct control *) = {
        data_then_flag, flush_by_another_thread, fences,     changing_groups,
        locks,          locks_that_wrap,         accumulates};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        run(scenarios[i]);
    printf("%zu scenarios hold\n", COUNT_OF(scenarios));
    return 0;
}
