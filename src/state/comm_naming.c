#include "state/comm_naming.h"

#include "mpi/job.h"
#include "state/groups.h"

#include <stdlib.h>

enum { WORLD_SEED, SELF_SEED, AGREED_SEED };

static struct comm *add(MPI_Comm handle, uint64_t id, struct rank_map rank_map, int rank) {
    struct comm *comm = comm_add((uintptr_t)handle, id, rank_map, rank);
    if (!comm)
        job_out_of_memory();
    return comm;
}

void name_first_comms(void) {
    add(MPI_COMM_WORLD, hash_mix(WORLD_SEED, 0), rank_map_of_run(0, job.size), job.rank);
    add(MPI_COMM_SELF, hash_mix(SELF_SEED, (uint64_t)job.rank), rank_map_of_run(job.rank, 1), 0);
}

bool read_rank_map(__typeof__(PMPI_Comm_group) *group_of, MPI_Comm comm,
                   struct rank_map *rank_map) {
    MPI_Group members;
    MPI_Group world;
    if (group_of(comm, &members) != MPI_SUCCESS)
        return false;
    int count = 0;
    library.Comm_group(MPI_COMM_WORLD, &world);
    int *ranks = group_ranks_in(members, world, &count);
    library.Group_free(&world);
    library.Group_free(&members);
    bool known = ranks != NULL;
    for (int i = 0; known && i < count; i++)
        known = ranks[i] != MPI_UNDEFINED;
    if (known && !rank_map_make(rank_map, ranks, count))
        job_out_of_memory();
    free(ranks);
    return known;
}

void name_child(MPI_Comm child, uint64_t seed, const struct comm *congruent) {
    struct rank_map rank_map;
    if (child == MPI_COMM_NULL)
        return;
    int rank = 0;
    if (congruent) {
        add(child, hash_mix(seed, congruent->rank_map.hash), rank_map_copy(&congruent->rank_map),
            congruent->rank);
    } else if (read_rank_map(library.Comm_group, child, &rank_map)) {
        library.Comm_rank(child, &rank);
        add(child, hash_mix(seed, rank_map.hash), rank_map, rank);
    }
}

struct comm *name_by_agreement(MPI_Comm comm) {
    static _Atomic uint64_t proposals;
    int inter = 0;
    struct rank_map rank_map;
    if (!job.active || job.everyone == MPI_COMM_NULL || comm == MPI_COMM_NULL || !comm ||
        library.Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter ||
        !read_rank_map(library.Comm_group, comm, &rank_map))
        return NULL;
    int rank = 0;
    library.Comm_rank(comm, &rank);
    uint64_t id = hash_mix(hash_mix(AGREED_SEED, (uint64_t)job.rank), ++proposals);
    struct {
        uint64_t id;
        uint64_t lacks_sessions;
    } own = {rank == 0 ? id : 0, !job.has_sessions}, all = own;
    library.Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, comm);
    if (all.lacks_sessions)
        return add(comm, all.id, rank_map, rank);
    /* The communicator may be a session's, which has its own thread level and outlives
     * MPI_Finalize. */
    rank_map_release(&rank_map);
    return NULL;
}
