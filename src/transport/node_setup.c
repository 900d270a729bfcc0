#include "transport/node_setup.h"

#include "mpi/job.h"
#include "state/groups.h"
#include "transport/host_memory.h"
#include "transport/node_state.h"

#include <stdlib.h>
#include <sys/mman.h>

static size_t board_size(int seats) {
    return board_rooms_at(seats) + (size_t)seats * SEAT_ROOM;
}

static bool sit_together(MPI_Comm neighbours, int seats) {
    int seat = 0;
    library.Comm_rank(neighbours, &seat);
    size_t start = seat ? sizeof *board + (size_t)seat * sizeof(struct seat) : 0;
    size_t end = sizeof *board + (size_t)(seat + 1) * sizeof(struct seat);
    struct host_memory memory;
    struct host_memory_request request = {.size = board_size(seats),
                                          .own_start = start,
                                          .own_size = end - start,
                                          .spare = (size_t)seats * SEAT_ROOM};
    if (host_memory_map(&memory, neighbours, &request) != 0)
        return false;
    MPI_Group members;
    MPI_Group world;
    library.Comm_group(neighbours, &members);
    library.Comm_group(job.everyone, &world);
    host = (struct host){seats, seat, group_ranks_in(members, world, &seats), seats == job.size};
    library.Group_free(&members);
    library.Group_free(&world);
    board = host.ranks ? (struct board *)(void *)memory.base : NULL;
    return true;
}

static void sit_alone(void) {
    host = (struct host){1, 0, &job.rank, job.size == 1};
    void *memory =
        mmap(NULL, board_size(1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    board = memory == MAP_FAILED ? NULL : memory;
}

bool take_seats(void) {
    MPI_Comm neighbours;
    int seats = 0;
    if (!own_call_succeeded(library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank,
                                                    MPI_INFO_NULL, &neighbours)))
        return false;
    library.Comm_size(neighbours, &seats);
    if (seats == 1 || !sit_together(neighbours, seats))
        sit_alone();
    library.Comm_free(&neighbours);
    return !highest_of_all(!board, job.everyone);
}
