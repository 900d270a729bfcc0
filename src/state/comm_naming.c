#include "state/comm_naming.h"

#include "mpi/job.h"
#include "state/groups.h"

#include <stdlib.h>

enum { WORLD_SEED, SELF_SEED, AGREED_SEED };

static struct comm *add(uintptr_t handle, uint64_t id, struct roster roster, int rank) {
    struct comm *comm = comm_add(handle, id, roster, rank);
    if (!comm)
        job_out_of_memory();
    return comm;
}

void name_first_comms(void) {
    add((uintptr_t)MPI_COMM_WORLD, hash_mix(WORLD_SEED, 0), roster_of_run(0, job.size), job.rank);
    add((uintptr_t)MPI_COMM_SELF, hash_mix(SELF_SEED, (uint64_t)job.rank),
        roster_of_run(job.rank, 1), 0);
}

bool roster_of_group(MPI_Group members, struct roster *roster) {
    MPI_Group world;
    int count = 0;
    library.Comm_group(MPI_COMM_WORLD, &world);
    int *ranks = group_ranks_in(members, world, &count);
    library.Group_free(&world);
    bool known = ranks != NULL;
    for (int i = 0; known && i < count; i++)
        known = ranks[i] != MPI_UNDEFINED;
    if (known && !roster_make(roster, ranks, count))
        job_out_of_memory();
    free(ranks);
    return known;
}

static bool read_roster(MPI_Comm comm, struct roster *roster) {
    MPI_Group members;
    library.Comm_group(comm, &members);
    bool known = roster_of_group(members, roster);
    library.Group_free(&members);
    return known;
}

static struct comm *follow(MPI_Comm handle, uint64_t id, struct roster roster) {
    int rank = 0;
    library.Comm_rank(handle, &rank);
    return add((uintptr_t)handle, id, roster, rank);
}

void name_child(MPI_Comm child, uint64_t birth, const struct comm *twin) {
    struct roster roster;
    if (child == MPI_COMM_NULL)
        return;
    if (twin)
        add((uintptr_t)child, hash_mix(birth, twin->roster.hash), roster_copy(&twin->roster),
            twin->rank);
    else if (read_roster(child, &roster))
        follow(child, hash_mix(birth, roster.hash), roster);
}

struct comm *name_by_agreement(MPI_Comm comm) {
    static _Atomic uint64_t proposals;
    int inter = 0;
    struct roster roster;
    if (!job.active || job.everyone == MPI_COMM_NULL || comm == MPI_COMM_NULL || !comm ||
        library.Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter ||
        !read_roster(comm, &roster))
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
        return follow(comm, all.id, roster);
    /* It may be a session's, which has its own thread level and outlives MPI_Finalize. */
    roster_release(&roster);
    return NULL;
}
