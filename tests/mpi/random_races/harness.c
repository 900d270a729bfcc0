/* usage: PROGRAM TURNS
 * Runs each generated program in windows of its own. TURNS is a file of zeros, one for each step.
 */
#include "random_races/harness.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { AREA_BYTES = 1280, MOST_COMMUNICATORS = 64, ELEMENTS = 4 };

char *area[AREAS];
MPI_Win win[WINDOWS];
MPI_Aint base[WINDOWS][MOST_RANKS];
MPI_Comm comm[MOST_COMMUNICATORS], ring[MOST_COMMUNICATORS], any_tag;
MPI_Request request[MOST_REQUESTS];
int in[MOST_REQUESTS][MOST_INTS], out[MOST_INTS];
pthread_mutex_t mutex[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static const struct program *current;
static atomic_uchar *turns;
static MPI_Comm silent;
static MPI_Group groups[1 << MOST_RANKS];
static MPI_Datatype types[ELEMENTS][RESIZED + 1];
static pthread_t threads[MOST_THREADS];
static _Thread_local bool is_child;

static void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        abort();
    }
}

void pass(int step) {
    atomic_fetch_add(&turns[step], 1);
}

void await(int step, int callers) {
    while (atomic_load(&turns[step]) < callers) {
        int found;
        if (!is_child) /* Others may need this rank's progress. */
            MPI_Iprobe(0, 0, silent, &found, MPI_STATUS_IGNORE);
        sched_yield();
    }
}

#define UNTIL(name, parameters, ...)                                                               \
    void until_##name parameters {                                                                 \
        for (int done = 0; !done;)                                                                 \
            MPI_##name(__VA_ARGS__);                                                               \
    }

/* clang-format off */
UNTIL(Test, (MPI_Request *pending), pending, &done, MPI_STATUS_IGNORE)
UNTIL(Testall, (MPI_Request *pending), 1, pending, &done, &(MPI_Status){0})
UNTIL(Testany, (MPI_Request *pending), 1, pending, &(int){0}, &done, MPI_STATUS_IGNORE)
UNTIL(Testsome, (MPI_Request *pending), 1, pending, &done, &(int){0}, &(MPI_Status){0})
UNTIL(Request_get_status, (MPI_Request *pending), *pending, &done, MPI_STATUS_IGNORE)
UNTIL(Iprobe, (int source, int tag, MPI_Comm among, MPI_Status *status),
      source, tag, among, &done, status)
UNTIL(Improbe, (int source, int tag, MPI_Comm among, MPI_Message *message, MPI_Status *status),
      source, tag, among, &done, message, status)
UNTIL(Win_test, (MPI_Win exposed), exposed, &done)
/* clang-format on */

static void *run_child(void *caller) {
    is_child = true;
    current->run((int)(intptr_t)caller);
    return NULL;
}

void spawn(int caller) {
    require(pthread_create(&threads[caller / 10], NULL, run_child, (void *)(intptr_t)caller) == 0,
            "pthread_create");
}

void join(int caller) {
    pthread_join(threads[caller / 10], NULL);
}

MPI_Group group(unsigned ranks) {
    return groups[ranks];
}

MPI_Datatype shaped(enum shape shape, MPI_Datatype element) {
    int row = 0;
    while (types[row][PLAIN] != element)
        row++;
    return types[row][shape];
}

static void make_types(void) {
    const MPI_Datatype elements[ELEMENTS] = {MPI_BYTE, MPI_INT, MPI_UNSIGNED, MPI_LONG};
    for (int row = 0; row < ELEMENTS; row++) {
        int size;
        MPI_Datatype *type = types[row];
        type[PLAIN] = elements[row];
        MPI_Type_size(type[PLAIN], &size);
        MPI_Type_vector(2, 2, 4, type[PLAIN], &type[VECTOR]);
        MPI_Type_indexed(3, (int[]){1, 2, 1}, (int[]){0, 2, 7}, type[PLAIN], &type[INDEXED]);
        MPI_Type_create_resized(type[PLAIN], 0, 2 * (MPI_Aint)size, &type[RESIZED]);
        for (int shape = VECTOR; shape <= RESIZED; shape++)
            MPI_Type_commit(&type[shape]);
    }
}

static void free_types(void) {
    for (int row = 0; row < ELEMENTS; row++)
        for (int shape = VECTOR; shape <= RESIZED; shape++)
            MPI_Type_free(&types[row][shape]);
}

/* The first is the world itself. */
static void make_communicator(int index, int world_rank) {
    const struct members *members = &communicators[index];
    int rank = 0;
    while (rank < members->count && members->world_ranks[rank] != world_rank)
        rank++;
    comm[index] = MPI_COMM_WORLD;
    if (index > 0)
        MPI_Comm_split(MPI_COMM_WORLD, rank < members->count ? 0 : MPI_UNDEFINED, rank,
                       &comm[index]);
    if (comm[index] == MPI_COMM_NULL)
        return;
    const int source = (rank + members->count - 1) % members->count;
    const int sink = (rank + 1) % members->count, weight = 1;
    MPI_Dist_graph_create_adjacent(comm[index], 1, &source, &weight, 1, &sink, &weight,
                                   MPI_INFO_NULL, 0, &ring[index]);
}

static void make_groups(MPI_Comm members, int size) {
    MPI_Group all;
    MPI_Comm_group(members, &all);
    for (unsigned set = 1; set < 1U << size; set++) {
        int ranks[MOST_RANKS], count = 0;
        for (int rank = 0; rank < size; rank++)
            if (set >> rank & 1)
                ranks[count++] = rank;
        MPI_Group_incl(all, count, ranks, &groups[set]);
    }
    MPI_Group_free(&all);
}

static void open_window(int index, MPI_Comm members) {
    const struct window *window = &current->windows[index];
    char **memory = &area[window->area];
    MPI_Aint address = 0;
    MPI_Info info;
    MPI_Info_create(&info);
    if (window->is_relaxed)
        MPI_Info_set(info, "accumulate_ordering", "none");
    if (window->flavour == ALLOCATE) {
        MPI_Win_allocate(AREA_BYTES, window->unit, info, members, memory, &win[index]);
    } else if (window->flavour == SHARED) {
        MPI_Win_allocate_shared(AREA_BYTES, window->unit, info, members, memory, &win[index]);
    } else if (window->flavour == CREATE) {
        MPI_Win_create(*memory + window->offset, AREA_BYTES - window->offset, window->unit, info,
                       members, &win[index]);
    } else {
        MPI_Win_create_dynamic(info, members, &win[index]);
        MPI_Win_attach(win[index], *memory, AREA_BYTES);
        MPI_Get_address(*memory, &address);
    }
    MPI_Info_free(&info);
    MPI_Allgather(&address, 1, MPI_AINT, base[index], 1, MPI_AINT, members);
}

static void run_current(MPI_Comm members) {
    static _Alignas(64) char in_static[AREAS * AREA_BYTES];
    _Alignas(64) char on_stack[sizeof in_static];
    char *on_heap = aligned_alloc(64, sizeof in_static);
    char *const storage[] = {[STACK] = on_stack, [HEAP] = on_heap, [STATIC] = in_static};
    int rank, size, windows = 0;
    require(on_heap, "aligned_alloc");
    MPI_Comm_rank(members, &rank);
    MPI_Comm_size(members, &size);
    for (size_t index = 0; index < AREAS; index++)
        area[index] = storage[current->storage] + index * AREA_BYTES;
    while (windows < WINDOWS && current->windows[windows].flavour != NONE)
        open_window(windows++, members);
    make_groups(members, size);
    MPI_Barrier(members);
    current->run(rank);
    while (windows > 0)
        MPI_Win_free(&win[--windows]);
    for (unsigned set = 1; set < 1U << size; set++)
        MPI_Group_free(&groups[set]);
    for (size_t index = 0; index < AREAS; index++)
        area[index] = NULL;
    free(on_heap);
}

static void map_turns(const char *path) {
    const int file = open(path, O_RDWR);
    require(file >= 0, path);
    turns =
        mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(turns != MAP_FAILED, path);
    close(file);
}

int main(int argc, char **argv) {
    static char for_bsend[1 << 16];
    int provided, world_rank;
    MPI_Init_thread(&argc, &argv, thread_level, &provided);
    require(argc == 2 && provided >= thread_level, "arguments and thread level");
    map_turns(argv[1]);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Buffer_attach(for_bsend, sizeof for_bsend);
    MPI_Comm_dup(MPI_COMM_WORLD, &silent);
    MPI_Comm_dup(MPI_COMM_WORLD, &any_tag);
    make_types();
    for (int index = 0; communicators[index].count > 0; index++)
        make_communicator(index, world_rank);
    for (current = programs; current->run; turns += current++->steps) {
        if (world_rank == 0)
            fprintf(stderr, "seed %d\n", current->seed);
        if (comm[current->communicator] != MPI_COMM_NULL)
            run_current(comm[current->communicator]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    free_types();
    MPI_Finalize();
    return 0;
}
