/* Where the segments of a shared window lie. On one host, the library's own window sets the bar. */
#include "support/scenario.h"

#include <string.h>

// run: window=none ranks=4 hosts=2
// run: window=none ranks=6 hosts=2 round-robin
// expect: note shared-not-shareable repaired at=allocate across-hosts

enum { LARGEST = 64 };

struct layout {
    int sizes[MAX_RANKS]; /* in bytes, by rank of the window */
    int units[MAX_RANKS];
    bool scattered;
};

struct segment {
    char *base;
    MPI_Aint size;
    int unit;
};

static const struct layout odd = {.sizes = {9, 24, 40, 7, 33, 8}, .units = {1, 8, 4, 7, 3, 2}};
static const struct layout gaps = {.sizes = {0, 5, 0, 0, 0, 12}, .units = {1, 1, 1, 1, 1, 4}};

static int me, members;
static bool on_my_host[MAX_RANKS];
static char *mine;

static struct segment query(int owner) {
    struct segment segment = {.size = -1};
    MPI_Win_shared_query(win, owner, &segment.size, &segment.unit, &segment.base);
    return segment;
}

static void find_neighbours(MPI_Comm comm) {
    MPI_Comm host;
    int neighbours[MAX_RANKS], count = 0;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &members);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &count);
    MPI_Allgather(&me, 1, MPI_INT, neighbours, 1, MPI_INT, host);
    MPI_Comm_free(&host);
    memset(on_my_host, 0, sizeof on_my_host);
    for (int i = 0; i < count; i++)
        on_my_host[neighbours[i]] = true;
}

static void check_segments(const struct layout *layout) {
    struct segment first = {0};
    const char *end = NULL;
    for (int owner = 0; owner < members; owner++) {
        struct segment segment = query(owner);
        CHECK(segment.size == (on_my_host[owner] ? layout->sizes[owner] : 0));
        if (segment.size == 0)
            continue;
        CHECK(segment.unit == layout->units[owner] && (owner != me || segment.base == mine));
        CHECK(!end || layout->scattered || segment.base == end);
        first = end ? first : segment;
        end = segment.base + segment.size;
    }
    struct segment any = query(MPI_PROC_NULL);
    CHECK(any.size == first.size);
    CHECK(any.size == 0 || (any.base == first.base && any.unit == first.unit));
}

static char byte_of(int owner, int offset) {
    return (char)(owner * 41 + offset);
}

static void check_gets(const struct layout *layout) {
    char got[MAX_RANKS][LARGEST] = {{0}};
    for (int i = 0; i < layout->sizes[me]; i++)
        mine[i] = byte_of(me, i);
    MPI_Win_fence(0, win);
    for (int owner = 0; owner < members; owner++)
        MPI_Get(got[owner], layout->sizes[owner], MPI_BYTE, owner, 0, layout->sizes[owner],
                MPI_BYTE, win);
    MPI_Win_fence(0, win);
    for (int owner = 0; owner < members; owner++)
        for (int i = 0; i < layout->sizes[owner]; i++)
            CHECK(got[owner][i] == byte_of(owner, i));
}

/* Each rank in turn puts one byte at the start of everyone's last unit. */
static void check_puts(const struct layout *layout) {
    for (int origin = 0; origin < members; origin++) {
        const char mark = (char)~origin;
        MPI_Win_fence(0, win);
        for (int owner = 0; origin == me && owner < members; owner++)
            if (layout->sizes[owner] > 0)
                MPI_Put(&mark, 1, MPI_BYTE, owner, layout->sizes[owner] / layout->units[owner] - 1,
                        1, MPI_BYTE, win);
        MPI_Win_fence(0, win);
        MPI_Win_fence(0, win);
        for (int owner = 0; owner < members; owner++) {
            struct segment segment = query(owner);
            for (int i = 0; i < segment.size; i++)
                CHECK(segment.base[i] ==
                      (i == segment.size - segment.unit ? mark : byte_of(owner, i)));
        }
    }
}

__attribute__((noinline)) static void check_window(MPI_Comm comm, const struct layout *layout) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", layout->scattered ? "true" : "false");
    find_neighbours(comm);
    // site: allocate
    MPI_Win_allocate_shared(layout->sizes[me], layout->units[me], info, comm, &mine, &win);
    MPI_Info_free(&info);
    check_segments(layout);
    check_gets(layout);
    check_puts(layout);
    MPI_Win_free(&win);
}

SCENARIO(odd_sizes_and_different_units) {
    // run: window=none ranks=4 hosts=1 mpi=openmpi
    // run: window=none ranks=4 hosts=2
    // run: window=none ranks=3 hosts=3
    check_window(MPI_COMM_WORLD, &odd);
}

SCENARIO(ranks_dealt_out_in_turn) {
    // run: window=none ranks=6 hosts=2 round-robin
    check_window(MPI_COMM_WORLD, &odd);
    CHECK(!on_my_host[rank ^ 1] && on_my_host[(rank + 2) % ranks]);
}

SCENARIO(empty_segments) {
    check_window(MPI_COMM_WORLD, &gaps);
    check_window(MPI_COMM_WORLD, &(struct layout){.units = {1, 1, 1, 1, 1, 1}});
}

SCENARIO(not_contiguous) {
    struct layout layout = odd;
    layout.scattered = true;
    check_window(MPI_COMM_WORLD, &layout);
}

/* Reversed, and without rank 0: of four ranks, that leaves one alone on its host. */
SCENARIO(part_of_the_world) {
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &part);
    if (part == MPI_COMM_NULL)
        return;
    check_window(part, &odd);
    MPI_Comm_free(&part);
}
