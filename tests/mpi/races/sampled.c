/* Loads and stores that watchpoints find at the `races` level, and those that must draw nothing. */
// run: checks=races sampled
// run: checks=races sampled window=create
#include "memory/common/accesses.h"

#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EDGE = 8, HALO = CELLS - EDGE };

static const long edge[EDGE] = {0};
static volatile size_t edge_size = sizeof edge; /* so that the C library is really called */

#define PUT_EDGE() MPI_Put(edge, EDGE, MPI_LONG, peer, HALO, EDGE, MPI_LONG, win)

/* Sampling takes a share of the time, so these loops end by the clock. */
static bool goes_on(double *start) {
    *start = *start ? *start : MPI_Wtime();
    int is_early = MPI_Wtime() - *start < 0.5;
    MPI_Allreduce(MPI_IN_PLACE, &is_early, 1, MPI_INT, MPI_MIN, WORLD);
    return is_early;
}

#define FOR_A_WHILE for (double start = 0; goes_on(&start);)

SCENARIO(buffers_are_touched_once) {
    // skip: address: the sanitizer has a memcpy of its own
    long got[EDGE] = {0};
    long copy[EDGE] = {0};
    MPI_Win_lock_all(0, win);
    GET_INTO(got[0], 0); // site: loaded
    LOAD(got[0]);        // expect: error result-buffer-accessed with=loaded message="a load"
    MPI_Win_flush(peer, win);
    PUT_FROM(got[1], 1); // site: stored
    STORE(got[1], 0);    // expect: error origin-buffer-modified with=stored message="a store"
    MPI_Win_flush(peer, win);
    MPI_Get(got, EDGE, MPI_LONG, peer, 8, EDGE, MPI_LONG, win); // site: copied
    memcpy(copy, got, edge_size); // expect: error result-buffer-accessed with=copied
    MPI_Win_unlock_all(win);
    LOAD(copy[0]);
}

/* Only later operations of the site have the mistake. */
SCENARIO(a_buffer_is_read_in_later_steps) {
    long got = 0;
    int step = 0;
    MPI_Win_lock_all(0, win);
    FOR_A_WHILE {
        GET_INTO(got, 0); // site: get
        if (++step > 20)
            LOAD(got); // expect: error result-buffer-accessed with=get several
        MPI_Win_flush(peer, win);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(the_interior_reaches_into_the_halo) {
    // run: checks=races sampled
    // run: checks=races sampled window=create hosts=2
    MPI_Win_fence(0, win);
    FOR_A_WHILE {
        PUT_EDGE(); // site: put
        for (int i = 0; i <= HALO; i++)
            LOAD(cells[i]); // expect: error race-local with=put several
        MPI_Win_fence(0, win);
    }
}

SCENARIO(a_short_run_that_starts_with_a_wait) {
    // run: checks=races sampled
    usleep(30000);
    MPI_Win_fence(0, win);
    for (int step = 0; step < 1000; step++) {
        PUT_EDGE(); // site: put
        for (int i = 0; i <= HALO; i++)
            LOAD(cells[i]); // expect: error race-local with=put several
        MPI_Win_fence(0, win);
    }
}

static pthread_barrier_t both_threads;
static atomic_bool has_ended;

static void *store_to_the_halo(void *unused) {
    for (pthread_barrier_wait(&both_threads); !has_ended; pthread_barrier_wait(&both_threads)) {
        STORE(cells[CELLS - 1], 1); // site: worker
        pthread_barrier_wait(&both_threads);
    }
    return unused;
}

SCENARIO(another_thread_stores_to_the_halo) {
    pthread_t worker;
    pthread_barrier_init(&both_threads, NULL, 2);
    CHECK(pthread_create(&worker, NULL, store_to_the_halo, NULL) == 0);
    MPI_Win_fence(0, win);
    FOR_A_WHILE {
        PUT_EDGE(); // expect: error race-local with=worker several
        pthread_barrier_wait(&both_threads);
        pthread_barrier_wait(&both_threads);
        MPI_Win_fence(0, win);
    }
    has_ended = true;
    pthread_barrier_wait(&both_threads);
    pthread_join(worker, NULL);
}

static long *segment_of(int owner) {
    long *segment = NULL;
    MPI_Win_shared_query(win, owner, &(MPI_Aint){0}, &(int){0}, &segment);
    return segment;
}

/* These vector loads name the halo's bytes: one masks them off, and one shuffles them away. */
static void load_up_to_the_halo(void) {
#ifdef __x86_64__
    static const long mask[] = {-1, -1, 0, 0};
    if (__builtin_cpu_supports("avx2"))
        __asm__ volatile("vmovupd %1, %%ymm0; vmaskmovpd (%0), %%ymm0, %%ymm0;"
                         "vmovupd (%0), %%ymm0; vpermpd $0, %%ymm0, %%ymm0; vzeroupper"
                         :
                         : "r"(&cells[HALO - 2]), "m"(mask)
                         : "xmm0", "memory");
#endif
    LOAD(cells[HALO - 1]);
    sink = (long)strnlen((const char *)&cells[HALO - 1], edge_size);
}

SCENARIO(the_interior_stops_at_the_halo) {
    long got[EDGE];
    MPI_Win_fence(0, win);
    FOR_A_WHILE {
        PUT_EDGE();
        MPI_Get(got, EDGE, MPI_LONG, peer, 0, EDGE, MPI_LONG, win);
        load_up_to_the_halo();
        MPI_Win_fence(0, win);
        for (int i = 0; i < EDGE; i++)
            STORE(cells[HALO + i], got[i]);
        MPI_Win_fence(0, win);
    }
}

/* The last cell of the block is its flag. */
SCENARIO(a_block_is_polled) {
    long block[EDGE] = {0};
    MPI_Win_lock_all(0, win);
    FOR_A_WHILE {
        block[EDGE - 1]++;
        MPI_Put(block, EDGE, MPI_LONG, peer, HALO, EDGE, MPI_LONG, win);
        MPI_Win_flush(peer, win);
        while (*(volatile long *)&cells[CELLS - 1] != block[EDGE - 1])
            MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Win_sync(win);
    }
    MPI_Win_unlock_all(win);
}

static void put_block_with_flag(long flag) {
    long block[EDGE] = {[EDGE - 1] = flag};
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Put(block, EDGE, MPI_LONG, peer, HALO, EDGE, MPI_LONG, win);
    MPI_Win_unlock(peer, win);
}

/* Rank 1 takes no lock, so nothing there ends what the fence may have begun. */
SCENARIO(a_block_is_polled_after_a_fence) {
    long step = 0;
    MPI_Win_fence(0, win);
    FOR_A_WHILE {
        step++;
        if (rank == 0)
            put_block_with_flag(step);
        while (rank == 1 && *(volatile long *)&cells[CELLS - 1] != step)
            MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    }
}

/* A watch that begins at one of the sends sees the store before any poll. */
SCENARIO(a_polled_flag_is_reset_later) {
    FOR_A_WHILE {
        if (rank == 0)
            put_block_with_flag(1);
        while (rank == 1 && !*(volatile long *)&cells[CELLS - 1])
            MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        for (int send = 0; send < 40; send++)
            MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
        if (rank == 1)
            STORE(cells[CELLS - 1], 0);
    }
}

/* The code of an access's three innermost functions is searched for means to wait, so these three
 * have no others. */
#define OWN_FRAME __attribute__((noinline))

static OWN_FRAME long hand_over(volatile long *segment, long step, bool writes) {
    if (writes) {
        segment[CELLS - 1] = step;
        segment[0] = step;
    }
    for (long polls = 0; segment[0] != step; polls++)
        if (polls > 1L << 40)
            return 0;
    return segment[CELLS - 1];
}

static OWN_FRAME long inner(long *segment, long step) {
    return hand_over(segment, step, rank == 0) + 1;
}

static OWN_FRAME long outer(long *segment, long step) {
    return inner(segment, step) - 1;
}

SCENARIO(a_loop_counts_its_polls) {
    // run: checks=races sampled window=shared
    long *segment = segment_of(0);
    long step = 0;
    MPI_Win_lock_all(0, win);
    FOR_A_WHILE {
        step++;
        CHECK(outer(segment, step) == step);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(ranks_wait_through_shared_memory) {
    // run: checks=races sampled window=shared
    long *next = segment_of(peer);
    long step = 0;
    MPI_Win_lock_all(0, win);
    FOR_A_WHILE {
        STORE(cells[CELLS - 1], ++step);
        atomic_store((_Atomic long *)cells, step);
        while (atomic_load((_Atomic long *)next) != step)
            sched_yield();
        CHECK(next[CELLS - 1] == step);
    }
    MPI_Win_unlock_all(win);
}

/* At microseconds for each hit, this would run into the runner's limit. */
SCENARIO(a_watched_word_is_hot) {
    long value = 0;
    MPI_Win_lock_all(0, win);
    for (int step = 0; step < 3; step++) {
        GET_INTO(value, 0);
        MPI_Win_flush(peer, win);
        for (int i = 0; i < 50000000; i++)
            STORE(value, i);
    }
    PUT_EDGE();
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 50000000; i++)
        STORE(cells[HALO], i);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static bool has_perf_event(void) {
    glob_t links;
    bool has_any = false;
    CHECK(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &links) == 0);
    for (size_t i = 0; i < links.gl_pathc; i++) {
        char file[64] = "";
        has_any |=
            readlink(links.gl_pathv[i], file, sizeof file - 1) > 0 && strstr(file, "perf_event");
    }
    globfree(&links);
    return has_any;
}

/* A child's copies of the descriptors would keep the processor's few watchpoints taken. */
SCENARIO(a_child_is_forked) {
    // run: checks=races sampled
    long got = 0;
    MPI_Win_lock_all(0, win);
    GET_INTO(got, 0);
    const pid_t child = fork();
    if (child == 0)
        _exit((int)(LOAD(got) & 0) + has_perf_event());
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    MPI_Win_unlock_all(win);
}

static void *load_too_early(void *unused) {
    long got = 0;
    GET_INTO(got, 0); // site: new_thread
    LOAD(got);        // site: early
    MPI_Win_flush(peer, win);
    return unused;
}

THREADED_SCENARIO(a_new_thread_makes_the_mistake_once) {
    // run: checks=races sampled
    // expect: error result-buffer-accessed at=early with=new_thread
    pthread_t thread;
    MPI_Win_lock_all(0, win);
    CHECK(!pthread_create(&thread, NULL, load_too_early, NULL) && !pthread_join(thread, NULL));
    MPI_Win_unlock_all(win);
}

static void *get_while_cancelled(void *has_returned) {
    long got = 0;
    pthread_cancel(pthread_self());
    for (int step = 0; step < 100; step++) {
        GET_INTO(got, 0);
        MPI_Win_flush(peer, win);
        got++;
    }
    *(bool *)has_returned = true;
    pthread_testcancel();
    return NULL;
}

THREADED_SCENARIO(no_call_is_a_cancellation_point) {
    // run: checks=races sampled
    // run: checks=rules
    pthread_t thread;
    bool has_returned = false;
    MPI_Win_lock_all(0, win);
    CHECK(pthread_create(&thread, NULL, get_while_cancelled, &has_returned) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && has_returned);
    MPI_Win_unlock_all(win);
}

/* Only each site's first operations are special, so the puts come from many. */
static void *put_from_new_sites(void *unused) {
#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define PUT_AND_FLUSH PUT(peer), MPI_Win_flush(peer, win)
    for (int step = 0; step < 3; step++)
        FOUR(FOUR(FOUR(PUT_AND_FLUSH)));
    has_ended = true;
    return unused;
}

THREADED_SCENARIO(threads_offer_buffers_at_once) {
    // run: checks=races sampled
    pthread_t thread;
    long got = 0;
    MPI_Win_lock_all(0, win);
    CHECK(pthread_create(&thread, NULL, put_from_new_sites, NULL) == 0);
    while (!has_ended) {
        GET_INTO(got, 8);
        MPI_Win_flush(peer, win);
    }
    CHECK(pthread_join(thread, NULL) == 0);
    MPI_Win_unlock_all(win);
    CHECK(settled(peer) == 1);
}
