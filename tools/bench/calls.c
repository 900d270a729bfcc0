/* Times RMA calls at rank 0. Prints "CASE NANOSECONDS" for each case asked for.
 *
 *   calls allocate|shared|by-hand single|multiple TARGET CASE...
 *
 * "by-hand" is MPI_Win_create over a host's shared memory: a hybrid window without rmaguard. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BULK = 8192, SAMPLES = 15 };
static const double sample_seconds = 0.004;

static MPI_Win win;
static MPI_Group partner;
static int rank;
static int target;
static long one = 1;
static long fetched;
static _Alignas(4096) double bulk[BULK];

#define CASE(name, body)                                                                           \
    static void name(long rounds) {                                                                \
        for (long round = 0; round < rounds; round++) {                                            \
            body;                                                                                  \
        }                                                                                          \
    }
#define PUT MPI_Put(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, win)
#define FLUSH MPI_Win_flush(target, win)

CASE(put, PUT; FLUSH)
CASE(get, MPI_Get(&fetched, 1, MPI_LONG, target, 0, 1, MPI_LONG, win); FLUSH)
CASE(add, MPI_Accumulate(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, MPI_SUM, win); FLUSH)
CASE(fetch_add, MPI_Fetch_and_op(&one, &fetched, MPI_LONG, target, 0, MPI_SUM, win); FLUSH)
CASE(put_bulk, MPI_Put(bulk, BULK, MPI_DOUBLE, target, 0, BULK, MPI_DOUBLE, win); FLUSH)
CASE(sum_bulk, MPI_Accumulate(bulk, BULK, MPI_DOUBLE, target, 0, BULK, MPI_DOUBLE, MPI_SUM, win);
     FLUSH)
CASE(lock, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win); PUT; MPI_Win_unlock(target, win))
CASE(lock_all, MPI_Win_lock_all(0, win); PUT; MPI_Win_unlock_all(win))
CASE(fence, if (rank == 0) PUT; MPI_Win_fence(0, win))
CASE(pscw, MPI_Win_post(partner, 0, win); MPI_Win_start(partner, 0, win); if (rank == 0) PUT;
     MPI_Win_complete(win); MPI_Win_wait(win))

enum setting { UNDER_LOCK_ALL, ALONE, UNDER_FENCE, IN_PAIRS };

static const struct timed_case {
    const char *name;
    void (*run)(long rounds);
    enum setting setting;
} cases[] = {
    {"put", put, UNDER_LOCK_ALL},
    {"get", get, UNDER_LOCK_ALL},
    {"add", add, UNDER_LOCK_ALL},
    {"fetch-add", fetch_add, UNDER_LOCK_ALL},
    {"put-64k", put_bulk, UNDER_LOCK_ALL},
    {"sum-64k", sum_bulk, UNDER_LOCK_ALL},
    {"lock", lock, ALONE},
    {"lock-all", lock_all, ALONE},
    {"fence", fence, UNDER_FENCE},
    {"pscw", pscw, IN_PAIRS},
};

static double seconds_for(const struct timed_case *timed, long rounds) {
    double start = MPI_Wtime();
    timed->run(rounds);
    double seconds = MPI_Wtime() - start;
    if (timed->setting >= UNDER_FENCE)
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

/* The best sample: interference only ever adds time. */
static double nanoseconds_of(const struct timed_case *timed) {
    long rounds = 1;
    /* Twice in a row, since one run may be long by accident. */
    for (int long_runs = 0; long_runs < 2;) {
        long_runs = seconds_for(timed, rounds) < sample_seconds ? 0 : long_runs + 1;
        rounds *= long_runs ? 1 : 2;
    }
    double best = seconds_for(timed, rounds);
    for (int i = 1; i < SAMPLES; i++) {
        double seconds = seconds_for(timed, rounds);
        best = seconds < best ? seconds : best;
    }
    return best / (double)rounds * 1e9;
}

/* Ranks that have no part sleep, and leave the cores to those that have. */
static void await_everyone(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done && rank != 0 && rank != target; usleep(10000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void measure(const struct timed_case *timed) {
    bool takes_part = rank == 0 || timed->setting >= UNDER_FENCE;
    if (timed->setting == UNDER_FENCE)
        MPI_Win_fence(0, win);
    if (timed->setting == UNDER_LOCK_ALL && takes_part)
        MPI_Win_lock_all(0, win);
    double nanoseconds = takes_part ? nanoseconds_of(timed) : 0;
    if (timed->setting == UNDER_LOCK_ALL && takes_part)
        MPI_Win_unlock_all(win);
    if (rank == 0)
        printf("%s %.2f\n", timed->name, nanoseconds);
    await_everyone();
}

static MPI_Win make_window(const char *flavour) {
    MPI_Win inner = MPI_WIN_NULL;
    void *base = NULL;
    if (strcmp(flavour, "allocate") == 0) {
        MPI_Win_allocate(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    } else if (strcmp(flavour, "shared") == 0) {
        MPI_Win_allocate_shared(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    } else {
        MPI_Comm host;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        MPI_Win_allocate_shared(sizeof bulk, 8, MPI_INFO_NULL, host, &base, &inner);
        MPI_Win_create(base, sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Comm_free(&host);
    }
    memset(base, 0, sizeof bulk);
    MPI_Barrier(MPI_COMM_WORLD);
    return inner;
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: calls allocate|shared|by-hand single|multiple TARGET CASE...\n", stderr);
        return 2;
    }
    int provided = 0;
    MPI_Init_thread(NULL, NULL,
                    strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    target = (int)strtol(argv[3], NULL, 10);
    for (int i = 0; i < BULK; i++)
        bulk[i] = i;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, rank == 0 || rank == target, &(int){target - rank}, &partner);
    MPI_Win inner = make_window(argv[1]);
    for (int i = 4; i < argc; i++)
        for (size_t j = 0; j < sizeof cases / sizeof cases[0]; j++)
            if (strcmp(argv[i], cases[j].name) == 0)
                measure(&cases[j]);
    MPI_Win_free(&win);
    if (inner != MPI_WIN_NULL)
        MPI_Win_free(&inner);
    MPI_Finalize();
    return 0;
}
