/* The segment holds the host's ranks, then the areas' parts for the host, then those for each rank.
 * The sparse parts come last, so that only a rank that fills them needs their pages. */
#include "transport/node_segment.h"

#include "mpi/job.h"
#include "transport/host_memory.h"
#include "util/arithmetic.h"

#include <sys/mman.h>

enum { LARGEST_PAGE = 64 << 10 };

/* In bytes from the segment's start. */
struct layout {
    size_t of_hosts;
    size_t of_ranks;
    size_t rank_stride;
    size_t host_sparse;
    size_t sparse;
    size_t sparse_stride;
    size_t size;
};

static struct layout lay_out(struct node_area *const areas[]) {
    const size_t ranks = (size_t)host.node_size;
    struct layout layout = {.of_hosts = round_up(ranks * sizeof(int), NODE_AREA_ALIGNMENT)};
    layout.of_ranks = layout.of_hosts;
    for (; *areas; areas++) {
        layout.of_ranks += round_up((*areas)->host_size, NODE_AREA_ALIGNMENT);
        layout.rank_stride += round_up((*areas)->rank_size, NODE_AREA_ALIGNMENT);
        layout.sparse_stride += round_up((*areas)->sparse_size, LARGEST_PAGE);
        layout.sparse += round_up((*areas)->host_sparse_size, LARGEST_PAGE);
    }
    layout.host_sparse = round_up(layout.of_ranks + ranks * layout.rank_stride, LARGEST_PAGE);
    layout.sparse += layout.host_sparse;
    layout.size = layout.sparse + ranks * layout.sparse_stride;
    return layout;
}

static void place(struct node_area *const areas[], char *base) {
    struct layout next = lay_out(areas);
    for (struct node_area *area = NULL; (area = *areas); areas++) {
        area->of_host = base + next.of_hosts;
        area->of_ranks = base + next.of_ranks;
        area->host_sparse = base + next.host_sparse;
        area->sparse = base + next.sparse;
        area->rank_stride = next.rank_stride;
        area->sparse_stride = next.sparse_stride;
        area->of_own_rank = node_area_of_rank(area, host.own_node_rank);
        next.of_hosts += round_up(area->host_size, NODE_AREA_ALIGNMENT);
        next.of_ranks += round_up(area->rank_size, NODE_AREA_ALIGNMENT);
        next.host_sparse += round_up(area->host_sparse_size, LARGEST_PAGE);
        next.sparse += round_up(area->sparse_size, LARGEST_PAGE);
    }
}

static char *map_shared(struct node_area *const areas[], MPI_Comm neighbours) {
    const struct layout layout = lay_out(areas);
    const size_t own_part = layout.of_ranks + (size_t)host.own_node_rank * layout.rank_stride;
    const size_t start = host.own_node_rank ? own_part : 0;
    struct host_memory_request request = {.size = layout.size,
                                          .own_start = start,
                                          .own_size = own_part + layout.rank_stride - start,
                                          .spare = layout.size - layout.host_sparse};
    struct host_memory memory;
    return host_memory_map(&memory, neighbours, &request) == 0 ? memory.base : NULL;
}

static char *map_private(struct node_area *const areas[]) {
    host = (struct host){.node_size = 1};
    void *base =
        mmap(NULL, lay_out(areas).size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return base == MAP_FAILED ? NULL : base;
}

bool node_segment_create(struct node_area *const areas[]) {
    MPI_Comm neighbours;
    if (!own_call_succeeded(library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank,
                                                    MPI_INFO_NULL, &neighbours)))
        return false;
    library.Comm_size(neighbours, &host.node_size);
    library.Comm_rank(neighbours, &host.own_node_rank);
    char *base = host.node_size > 1 ? map_shared(areas, neighbours) : NULL;
    library.Comm_free(&neighbours);
    if (!base)
        base = map_private(areas);
    host.is_whole_job = host.node_size == job.size;
    if (base) {
        int *ranks = (void *)base;
        ranks[host.own_node_rank] = job.rank;
        host.ranks = ranks;
        place(areas, base);
    }
    /* After this reduction every rank has also entered itself in host.ranks. */
    return !highest_of_all(!base, job.everyone);
}

bool node_segment_extend(struct node_area *const areas[]) {
    MPI_Comm neighbours;
    library.Comm_split(job.everyone, host.ranks[0], job.rank, &neighbours);
    char *base = map_shared(areas, neighbours);
    library.Comm_free(&neighbours);
    if (base)
        place(areas, base);
    return base;
}
