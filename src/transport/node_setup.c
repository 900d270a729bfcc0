#include "transport/node_setup.h"

#include "mpi/job.h"
#include "state/groups.h"
#include "transport/host_memory.h"
#include "transport/node_state.h"

#include <stdlib.h>
#include <sys/mman.h>

static size_t node_state_size(int node_size) {
    return node_state_rooms_at(node_size) + (size_t)node_size * NODE_RANK_ROOM;
}

static bool sit_together(MPI_Comm neighbours, int node_size) {
    int node_rank = 0;
    library.Comm_rank(neighbours, &node_rank);
    size_t start =
        node_rank ? sizeof *node_state + (size_t)node_rank * sizeof(struct node_rank_state) : 0;
    size_t end = sizeof *node_state + (size_t)(node_rank + 1) * sizeof(struct node_rank_state);
    struct host_memory memory;
    struct host_memory_request request = {.size = node_state_size(node_size),
                                          .own_start = start,
                                          .own_size = end - start,
                                          .spare = (size_t)node_size * NODE_RANK_ROOM};
    if (host_memory_map(&memory, neighbours, &request) != 0)
        return false;
    MPI_Group members;
    MPI_Group world;
    library.Comm_group(neighbours, &members);
    library.Comm_group(job.everyone, &world);
    host = (struct host){node_size, node_rank, group_ranks_in(members, world, &node_size),
                         node_size == job.size};
    library.Group_free(&members);
    library.Group_free(&world);
    node_state = host.ranks ? (struct node_state *)(void *)memory.base : NULL;
    return true;
}

static void sit_alone(void) {
    host = (struct host){1, 0, &job.rank, job.size == 1};
    void *memory =
        mmap(NULL, node_state_size(1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    node_state = memory == MAP_FAILED ? NULL : memory;
}

bool node_setup(void) {
    MPI_Comm neighbours;
    int node_size = 0;
    if (!own_call_succeeded(library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank,
                                                    MPI_INFO_NULL, &neighbours)))
        return false;
    library.Comm_size(neighbours, &node_size);
    if (node_size == 1 || !sit_together(neighbours, node_size))
        sit_alone();
    library.Comm_free(&neighbours);
    return !highest_of_all(!node_state, job.everyone);
}
