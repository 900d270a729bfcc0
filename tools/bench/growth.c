/* Fills one of rmaguard's tables with COUNT entries, and prints the nanoseconds that rank 0 takes
 * to make one entry, and for one operation while all exist.
 *
 *   growth requests|regions|stack-regions|types|blocks|windows|communicators COUNT */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TARGET = 1, USES = 2000, SPACING = 8 };

static int rank;
static long one = 1;
static MPI_Win win;

#define TIMED(name, times, body)                                                                   \
    do {                                                                                           \
        double start = MPI_Wtime();                                                                \
        for (int i = 0; i < (times); i++)                                                          \
            (body);                                                                                \
        if (rank == 0)                                                                             \
            printf("%s %f\n", name, (MPI_Wtime() - start) * 1e9 / (times));                        \
    } while (0)

static void *array_of(int count, size_t size) {
    void *array = calloc((size_t)count, size);
    if (!array)
        abort();
    return array;
}

static void put(MPI_Win to, MPI_Aint place, MPI_Datatype type) {
    if (rank == 0) {
        MPI_Put(&one, 1, MPI_LONG, TARGET, place, 1, type, to);
        MPI_Win_flush(TARGET, to);
    }
}

static void requests(int count) {
    MPI_Request *all = array_of(count, sizeof(MPI_Request));
    long *results = array_of(count, sizeof *results);
    if (rank == 0) {
        TIMED("make", count,
              MPI_Rget(&results[i], 1, MPI_LONG, TARGET, 0, 1, MPI_LONG, win, &all[i]));
        MPI_Win_flush(TARGET, win);
        TIMED("use", count, MPI_Wait(&all[count - 1 - i], MPI_STATUS_IGNORE));
    }
    free(results);
    free(all);
}

static void attach_and_put(long *memory, int count) {
    MPI_Win dynamic;
    MPI_Aint last = 0;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &dynamic);
    TIMED("make", count, MPI_Win_attach(dynamic, &memory[(size_t)i * SPACING], sizeof *memory));
    MPI_Get_address(&memory[(size_t)(count - 1) * SPACING], &last);
    MPI_Bcast(&last, 1, MPI_AINT, TARGET, MPI_COMM_WORLD);
    MPI_Win_lock_all(0, dynamic);
    TIMED("use", USES, put(dynamic, last, MPI_LONG));
    MPI_Win_unlock_all(dynamic);
    MPI_Win_free(&dynamic);
}

static void regions(int count) {
    long *memory = array_of(count, SPACING * sizeof *memory);
    attach_and_put(memory, count);
    free(memory);
}

static void stack_regions(int count) {
    attach_and_put(__builtin_alloca((size_t)count * SPACING * sizeof(long)), count);
}

static void make_type(MPI_Datatype *type) {
    MPI_Type_contiguous(1, MPI_LONG, type);
    MPI_Type_commit(type);
    put(win, 0, *type);
}

static void types(int count) {
    MPI_Datatype *all = array_of(count, sizeof(MPI_Datatype));
    TIMED("make", count, make_type(&all[i]));
    TIMED("use", count, put(win, 0, all[i]));
    free(all);
}

/* One datatype, whose blocks are shuffled. The times are for one block. */
static void blocks(int count) {
    enum { PRIME = 1000003 };
    int *places = array_of(count, sizeof *places);
    char *bytes = array_of(count, 1);
    char *base = NULL;
    MPI_Win large;
    MPI_Datatype type;
    for (int i = 0; i < count; i++) {
        int other = (int)((long)i * i % PRIME % (i + 1));
        places[i] = places[other];
        places[other] = i;
    }
    MPI_Type_create_indexed_block(count, 1, places, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    MPI_Win_allocate(count, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &large);
    for (int round = 0; rank == 0 && round < 2; round++) {
        double start = MPI_Wtime();
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, large);
        MPI_Get(bytes, 1, type, 0, 0, count, MPI_CHAR, large);
        MPI_Win_unlock(0, large);
        printf("%s %f\n", round ? "use" : "make", (MPI_Wtime() - start) * 1e9 / count);
    }
    MPI_Win_free(&large);
    free(bytes);
    free(places);
}

static void open_window(MPI_Win *made) {
    long *base = NULL;
    MPI_Win_allocate(64, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, made);
    MPI_Win_lock_all(0, *made);
}

static void close_window(MPI_Win *made) {
    MPI_Win_unlock_all(*made);
    MPI_Win_free(made);
}

static void windows(int count) {
    MPI_Win *all = array_of(count, sizeof(MPI_Win));
    TIMED("make", count, open_window(&all[i]));
    TIMED("use", 10 * USES, put(all[i % count], 0, MPI_LONG));
    for (int i = 0; i < count; i++)
        close_window(&all[i]);
    free(all);
}

static void communicators(int count) {
    MPI_Comm *all = array_of(count, sizeof(MPI_Comm));
    TIMED("make", count, MPI_Comm_dup(MPI_COMM_WORLD, &all[i]));
    TIMED("use", 10 * USES, MPI_Barrier(all[i % count]));
    free(all);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*fill)(int count);
    } tables[] = {{"requests", requests},
                  {"regions", regions},
                  {"stack-regions", stack_regions},
                  {"types", types},
                  {"blocks", blocks},
                  {"windows", windows},
                  {"communicators", communicators}};
    int count = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (count <= 0) {
        fputs("usage: growth TABLE COUNT\n", stderr);
        return 2;
    }
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_window(&win);
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++)
        if (strcmp(argv[1], tables[i].name) == 0)
            tables[i].fill(count);
    close_window(&win);
    MPI_Finalize();
    return 0;
}
