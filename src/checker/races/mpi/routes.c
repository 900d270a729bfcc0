#include "checker/races/mpi/routes.h"

#include "state/comm_naming.h"

#include <stdlib.h>

static struct handle_map routes;

/* The communicator that this thread is freeing, which a callback may still use. */
static _Thread_local struct departure {
    uintptr_t handle;
    const struct route *route;
} departing;

static bool read_group(int (*group_of)(MPI_Comm, MPI_Group *), MPI_Comm comm,
                       struct rank_map *rank_map) {
    MPI_Group group = MPI_GROUP_NULL;
    bool is_read = group_of(comm, &group) == MPI_SUCCESS && rank_map_of_group(group, rank_map);
    if (group != MPI_GROUP_NULL)
        library.Group_free(&group);
    return is_read;
}

static struct route find_route(MPI_Comm comm) {
    const struct comm *known = handle_map_find(&known_comms, (uintptr_t)comm);
    if (known)
        return (struct route){known->counts_messages ? known->id : 0,
                              rank_map_copy(&known->rank_map), .rank = known->rank};
    struct route route = {.is_foreign = true};
    int is_inter = 0;
    if (job.has_sessions || library.Comm_test_inter(comm, &is_inter) != MPI_SUCCESS ||
        !read_group(library.Comm_group, comm, &route.peers))
        return route;
    library.Comm_rank(comm, &route.rank);
    if (is_inter) {
        rank_map_release(&route.peers);
        route.peers = (struct rank_map){0};
    }
    route.is_inter = is_inter;
    route.is_foreign = is_inter && !read_group(library.Comm_remote_group, comm, &route.peers);
    return route;
}

const struct route *route_of(MPI_Comm comm) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (comm == MPI_COMM_NULL || !comm)
        return NULL;
    struct route *route = handle_map_find(&routes, (uintptr_t)comm);
    if (LIKELY(route))
        return route;
    if (departing.handle == (uintptr_t)comm)
        return departing.route;
    struct route found = find_route(comm);
    pthread_mutex_lock(&mutex);
    route = handle_map_find(&routes, (uintptr_t)comm);
    if (route) {
        rank_map_release(&found.peers);
    } else {
        if (!(route = malloc(sizeof *route)))
            job_out_of_memory();
        *route = found;
        if (!handle_map_insert(&routes, (uintptr_t)comm, route))
            job_out_of_memory();
    }
    pthread_mutex_unlock(&mutex);
    return route;
}

/* Its route is unlisted first, since another thread may get the handle at once. */
static int free_comm(__typeof__(PMPI_Comm_free) *release, MPI_Comm *comm) {
    uintptr_t handle = comm ? (uintptr_t)*comm : 0;
    const struct route *route = comm ? route_of(*comm) : NULL;
    struct route *kept = route ? handle_map_find(&routes, handle) : NULL;
    if (kept)
        handle_map_remove(&routes, handle, kept);
    const struct departure outer = departing;
    departing = (struct departure){handle, route};
    int error = release(comm);
    departing = outer;
    if (kept)
        rank_map_release(&kept->peers);
    free(kept);
    return error;
}

int racing_Comm_free(MPI_Comm *comm) {
    RACING_OR(wrap_Comm_free(comm));
    return free_comm(wrap_Comm_free, comm);
}

int racing_Comm_disconnect(MPI_Comm *comm) {
    RACING_OR(wrap_Comm_disconnect(comm));
    return free_comm(wrap_Comm_disconnect, comm);
}
