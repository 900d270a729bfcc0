/* Where loads are seen, a flag gives order only to whoever reads it. */
#include "races/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

// run: checks=memory
// run: checks=memory hosts=2

enum { FLAG = 8, STATISTIC = 9, LUCK = 300000 };

static void raise_flag(int cell) {
    MPI_Accumulate(&one, 1, MPI_LONG, 0, cell, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_flush(0, win);
}

static void make_progress(void) {
    MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
}

static void read_flag_late(const volatile long *memory, int naps, useconds_t nap_us) {
    for (int nap = 0; nap < naps; nap++, make_progress())
        usleep(nap_us);
    while (!memory[FLAG])
        make_progress();
    MPI_Win_sync(win);
}

/* The statistic comes after the put, and before the load, but the flag before both. */
SCENARIO(a_counter_beside_the_flag_orders_nothing) {
    const volatile long *memory = cells;
    MPI_Win_lock_all(0, win);
    if (rank == 1) {
        raise_flag(FLAG);
        TURN(1); // site: put
        raise_flag(STATISTIC);
    } else {
        read_flag_late(memory, 100, LUCK / 100);
        got[0] = memory[1]; // expect: error race-local with=put
    }
    MPI_Win_unlock_all(win);
}

/* So many would share a clock with the flag if their places were drawn at random. */
SCENARIO(many_counters_beside_the_flag_order_nothing) {
    // run: checks=memory hosts=2 window=none
    enum { COUNTERS = 150 };
    long *base = NULL;
    MPI_Win_allocate(sizeof(long[STATISTIC + COUNTERS]), sizeof(long), MPI_INFO_NULL, WORLD, &base,
                     &win);
    const volatile long *memory = base;
    base[FLAG] = 0;
    MPI_Win_lock_all(0, win);
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        raise_flag(FLAG);
        TURN(1); // site: put
        for (int counter = 0; counter < COUNTERS; counter++)
            raise_flag(STATISTIC + counter);
    } else {
        read_flag_late(memory, 400, LUCK / 200);
        got[0] = memory[1]; // expect: error race-local with=put
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

SCENARIO(each_way_to_read_a_flag_gives_order) {
    const volatile long *memory = cells;
    MPI_Win_lock_all(0, win);
    for (int way = 0; way < 4; way++) {
        const int flag = FLAG + 8 * way;
        long value = 0;
        TURN(1);
        if (rank == 1 && way == 1) /* too wide for a clock of its own */
            MPI_Accumulate(ones, BLOCK, MPI_LONG, 0, flag, BLOCK, MPI_LONG, MPI_SUM, win);
        else if (rank == 1)
            MPI_Put(ones, 2, MPI_LONG, 0, flag, 2, MPI_LONG, win);
        MPI_Win_flush(0, win);
        while (rank == 0 && way <= 1 && !memory[flag + 1])
            make_progress();
        while (rank == 0 && way == 2 &&
               !((const volatile char *)memory)[sizeof(long) * (size_t)flag])
            make_progress();
        while (rank == 0 && way == 3 && !value) {
            MPI_Win_sync(win);
            MPI_Get(&value, 1, MPI_LONG, 0, flag, 1, MPI_LONG, win);
            MPI_Win_flush(0, win);
            make_progress();
        }
        MPI_Win_sync(win);
        CHECK(rank == 1 || memory[1] == 1);
        MPI_Barrier(WORLD);
    }
    MPI_Win_unlock_all(win);
}

static long fetched(int cell) {
    long value = 0;
    MPI_Fetch_and_op(NULL, &value, MPI_LONG, 0, cell, MPI_NO_OP, win);
    MPI_Win_flush(0, win);
    return value;
}

SCENARIO(a_fetch_is_after_stores_to_its_own_element) {
    // run: checks=memory
    volatile long *memory = cells;
    MPI_Win_lock_all(0, win);
    for (int is_flag = 0; is_flag < 2; is_flag++) {
        if (rank == 0) {
            memory[1] = 2; // site: store
            MPI_Win_sync(win);
            memory[FLAG] = is_flag;
            MPI_Win_sync(win);
        } else {
            usleep(LUCK);
            while (fetched(is_flag ? FLAG : STATISTIC) != is_flag)
                continue;
            READ(0, 0); // site: get
            MPI_Win_flush(0, win);
        }
        MPI_Barrier(WORLD);
    }
    // expect: error race-local at=store with=get count=1
    MPI_Win_unlock_all(win);
}

static atomic_int stage;

static void *receive_news(void *is_early) {
    if (is_early)
        stage = 1;
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (!is_early)
        stage = 1;
    return NULL;
}

static void hand_over(bool is_early) {
    pthread_t helper;
    TURN(1); // site: news
    ON(1, MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD));
    if (rank == 1)
        return;
    stage = 0;
    CHECK(pthread_create(&helper, NULL, receive_news, is_early ? &stage : NULL) == 0);
    usleep(LUCK);
    while (!stage)
        usleep(LUCK);
    got[0] = ((volatile long *)cells)[1]; // site: load
    pthread_join(helper, NULL);
}

THREADED_SCENARIO(a_thread_learns_what_was_known_at_the_store) {
    // run: checks=memory
    // expect: error race-local at=load with=news count=1
    MPI_Win_lock_all(0, win);
    hand_over(false);
    MPI_Barrier(WORLD);
    hand_over(true);
    MPI_Win_unlock_all(win);
}

static int pipe_ends[2];

static void *relay_flag(void *unused) {
    while (!((volatile long *)cells)[FLAG])
        usleep(1000);
    CHECK(write(pipe_ends[1], "", 1) == 1);
    usleep(LUCK);
    return unused;
}

THREADED_SCENARIO(another_thread_reads_the_flag) {
    // run: checks=memory
    pthread_t relay = 0;
    MPI_Win_lock_all(0, win);
    TURN(1);
    if (rank == 1) {
        raise_flag(FLAG);
    } else {
        CHECK(pipe(pipe_ends) == 0 && pthread_create(&relay, NULL, relay_flag, NULL) == 0);
        CHECK(read(pipe_ends[0], &(char){0}, 1) == 1);
        MPI_Win_sync(win);
        CHECK(((volatile long *)cells)[1] == 1);
        MPI_Win_sync(win);
        pthread_join(relay, NULL);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(a_wide_fetch_of_reals_reads_the_flag) {
    const double raised = 1;
    double flags[BLOCK] = {0};
    MPI_Win_lock_all(0, win);
    TURN(1);
    ON(1, MPI_Accumulate(&raised, 1, MPI_DOUBLE, 0, FLAG, 1, MPI_DOUBLE, MPI_SUM, win));
    MPI_Win_flush(0, win);
    while (rank == 0 && flags[0] < 1) {
        MPI_Get_accumulate(NULL, 0, MPI_DOUBLE, flags, BLOCK, MPI_DOUBLE, 0, FLAG, BLOCK,
                           MPI_DOUBLE, MPI_NO_OP, win);
        MPI_Win_flush(0, win);
        make_progress();
    }
    MPI_Win_sync(win);
    CHECK(rank == 1 || ((volatile long *)cells)[1] == 1);
    MPI_Win_unlock_all(win);
}
