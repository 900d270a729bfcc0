/* Times RMA calls from rank 0 to rank 1, in nanoseconds for one round of each case.
 *
 *   calls allocate|served|dynamic|shared|hybrid single|multiple CASE...
 *
 * Both sides use one window for "allocate", which therefore needs the `allocate` fixup off; for
 * "served" each has its own. Natively, "hybrid" is made by hand: MPI_Win_create over a host's
 * shared memory. */
#include "rounds.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { TARGET = 1, FEW = 16, BULK = 8192 };

static MPI_Group partner;
static MPI_Datatype strided;
static int rank;
static MPI_Aint place; /* the displacement of the target's first byte */
static long one = 1;
static long fetched;
static _Alignas(4096) double bulk[BULK];

#define CASE(name, body)                                                                           \
    static void name(const struct side *mpi, long rounds) {                                        \
        MPI_Win win = mpi->win;                                                                    \
        for (long round = 0; round < rounds; round++) {                                            \
            body;                                                                                  \
        }                                                                                          \
    }
#define PUT mpi->Put(&one, 1, MPI_LONG, TARGET, place, 1, MPI_LONG, win)
#define FLUSH mpi->Win_flush(TARGET, win)

CASE(put, PUT; FLUSH)
CASE(get, mpi->Get(&fetched, 1, MPI_LONG, TARGET, place, 1, MPI_LONG, win); FLUSH)
CASE(add, mpi->Accumulate(&one, 1, MPI_LONG, TARGET, place, 1, MPI_LONG, MPI_SUM, win); FLUSH)
CASE(fetch_add, mpi->Fetch_and_op(&one, &fetched, MPI_LONG, TARGET, place, MPI_SUM, win); FLUSH)
CASE(put_bulk, mpi->Put(bulk, BULK, MPI_DOUBLE, TARGET, place, BULK, MPI_DOUBLE, win); FLUSH)
CASE(sum_bulk,
     mpi->Accumulate(bulk, BULK, MPI_DOUBLE, TARGET, place, BULK, MPI_DOUBLE, MPI_SUM, win);
     FLUSH)
CASE(sum_few, mpi->Accumulate(bulk, FEW, MPI_DOUBLE, TARGET, place, FEW, MPI_DOUBLE, MPI_SUM, win);
     FLUSH)
CASE(put_strided, mpi->Put(bulk, FEW, MPI_DOUBLE, TARGET, place, 1, strided, win); FLUSH)
CASE(sum_strided, mpi->Accumulate(bulk, FEW, MPI_DOUBLE, TARGET, place, 1, strided, MPI_SUM, win);
     FLUSH)
CASE(rput, MPI_Request request;
     mpi->Rput(&one, 1, MPI_LONG, TARGET, place, 1, MPI_LONG, win, &request);
     mpi->Wait(&request, MPI_STATUS_IGNORE); FLUSH)
CASE(new_type, MPI_Datatype type; mpi->Type_vector(FEW, 1, 4, MPI_DOUBLE, &type);
     mpi->Type_commit(&type); mpi->Put(bulk, FEW, MPI_DOUBLE, TARGET, place, 1, type, win);
     mpi->Type_free(&type); FLUSH)
CASE(lock, mpi->Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win); PUT; mpi->Win_unlock(TARGET, win))
CASE(lock_update, mpi->Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
     mpi->Get(&fetched, 1, MPI_LONG, TARGET, place, 1, MPI_LONG, win); FLUSH; PUT;
     mpi->Win_unlock(TARGET, win))
CASE(lock_all, mpi->Win_lock_all(0, win); PUT; mpi->Win_unlock_all(win))
CASE(fence, if (rank == 0) PUT; mpi->Win_fence(0, win))
CASE(pscw, mpi->Win_post(partner, 0, win); mpi->Win_start(partner, 0, win); if (rank == 0) PUT;
     mpi->Win_complete(win); mpi->Win_wait(win))

enum setting { UNDER_LOCK_ALL, ALONE, UNDER_FENCE, IN_PAIRS };

static const struct timed_case {
    const char *name;
    void (*run)(const struct side *mpi, long rounds);
    enum setting setting;
} cases[] = {
    {"put", put, UNDER_LOCK_ALL},
    {"get", get, UNDER_LOCK_ALL},
    {"add", add, UNDER_LOCK_ALL},
    {"fetch-add", fetch_add, UNDER_LOCK_ALL},
    {"put-64k", put_bulk, UNDER_LOCK_ALL},
    {"sum-64k", sum_bulk, UNDER_LOCK_ALL},
    {"sum-128", sum_few, UNDER_LOCK_ALL},
    {"put-strided", put_strided, UNDER_LOCK_ALL},
    {"sum-strided", sum_strided, UNDER_LOCK_ALL},
    {"rput", rput, UNDER_LOCK_ALL},
    {"new-type", new_type, UNDER_LOCK_ALL},
    {"lock", lock, ALONE},
    {"lock-update", lock_update, ALONE},
    {"lock-all", lock_all, ALONE},
    {"fence", fence, UNDER_FENCE},
    {"pscw", pscw, IN_PAIRS},
};

static const struct timed_case *timed;

static double seconds_for(const struct side *mpi, long rounds) {
    if (timed->setting == UNDER_FENCE)
        mpi->Win_fence(0, mpi->win);
    if (timed->setting == UNDER_LOCK_ALL)
        mpi->Win_lock_all(0, mpi->win);
    timed->run(mpi, 2);
    double start = MPI_Wtime();
    timed->run(mpi, rounds);
    double seconds = MPI_Wtime() - start;
    if (timed->setting == UNDER_LOCK_ALL)
        mpi->Win_unlock_all(mpi->win);
    return seconds;
}

static void measure(const struct timed_case *chosen) {
    timed = chosen;
    MPI_Comm alone = rank == 0 ? MPI_COMM_SELF : MPI_COMM_NULL;
    measure_rounds(timed->name, timed->setting >= UNDER_FENCE ? MPI_COMM_WORLD : alone, TARGET + 1,
                   seconds_for);
}

/* Returns the window under a hand-made one. */
static MPI_Win make_windows(const char *flavour) {
    MPI_Win inner = MPI_WIN_NULL;
    void *ours = NULL;
    void *theirs = NULL;
    if (strcmp(flavour, "allocate") == 0 || strcmp(flavour, "served") == 0) {
        MPI_Win_allocate(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &ours, &guarded.win);
        native.win = guarded.win;
        if (strcmp(flavour, "served") == 0)
            native.Win_allocate(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &theirs,
                                &native.win);
        return inner;
    }
    if (strcmp(flavour, "dynamic") == 0) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &guarded.win);
        MPI_Win_attach(guarded.win, bulk, sizeof bulk);
        MPI_Get_address(bulk, &place);
        MPI_Bcast(&place, 1, MPI_AINT, TARGET, MPI_COMM_WORLD);
        native.win = guarded.win;
        return inner;
    }
    MPI_Win_allocate_shared(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &ours, &guarded.win);
    if (strcmp(flavour, "shared") == 0) {
        native.Win_allocate_shared(sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &theirs,
                                   &native.win);
        return inner;
    }
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    native.Win_allocate_shared(sizeof bulk, 8, MPI_INFO_NULL, host, &theirs, &inner);
    native.Win_create(theirs, sizeof bulk, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &native.win);
    MPI_Comm_free(&host);
    return inner;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: calls allocate|served|dynamic|shared|hybrid single|multiple CASE...\n",
              stderr);
        return 2;
    }
    find_sides();
    int level = strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < BULK; i++)
        bulk[i] = i;
    MPI_Type_vector(FEW, 1, 4, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, rank <= TARGET, &(int){TARGET - rank}, &partner);
    MPI_Win inner = make_windows(argv[1]);
    for (int i = 3; i < argc; i++)
        for (size_t j = 0; j < sizeof cases / sizeof cases[0]; j++)
            if (strcmp(argv[i], cases[j].name) == 0)
                measure(&cases[j]);
    if (native.win != guarded.win)
        native.Win_free(&native.win);
    if (inner != MPI_WIN_NULL)
        native.Win_free(&inner);
    MPI_Win_free(&guarded.win);
    MPI_Type_free(&strided);
    MPI_Finalize();
    return 0;
}
