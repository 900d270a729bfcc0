#include "checker/races/mpi/comms.h"

#include "checker/observer.h"
#include "checker/races/state.h"
#include "state/comm_naming.h"

#include <stdlib.h>

static struct handle_map comms_without_id;

/* The communicator that this thread is freeing, which a callback may still use. */
static _Thread_local struct being_freed {
    MPI_Comm handle;
    const struct comm *comm;
} being_freed;

/* Returns whether all the members are in this job, and none may be in a session. */
static bool read_members(struct comm *comm, MPI_Comm handle) {
    int is_inter = 0;
    if (job.has_sessions || library.Comm_test_inter(handle, &is_inter) != MPI_SUCCESS ||
        !read_rank_map(library.Comm_group, handle, &comm->rank_map))
        return false;
    library.Comm_rank(handle, &comm->rank);
    comm->is_inter = is_inter;
    if (!is_inter)
        return true;
    rank_map_release(&comm->rank_map);
    comm->rank_map = (struct rank_map){0};
    return read_rank_map(library.Comm_remote_group, handle, &comm->rank_map);
}

static void delete_comm(struct comm *comm) {
    if (comm)
        rank_map_release(&comm->rank_map);
    free(comm);
}

/* Two threads may get here at once, and the first record stays. */
static COLD struct comm *add_comm(MPI_Comm handle) {
    struct comm *comm = calloc(1, sizeof *comm);
    if (!comm)
        job_out_of_memory();
    comm->is_foreign = !read_members(comm, handle);
    thread_states_lock();
    struct comm *earlier = handle_map_find(&comms_without_id, (uintptr_t)handle);
    if (earlier)
        delete_comm(comm);
    else if (!handle_map_insert(&comms_without_id, (uintptr_t)handle, comm))
        job_out_of_memory();
    thread_states_unlock();
    return earlier ? earlier : comm;
}

const struct comm *describe_comm(MPI_Comm handle) {
    if (handle == MPI_COMM_NULL || !handle)
        return NULL;
    const struct comm *comm = comm_recall((uintptr_t)handle);
    if (LIKELY(comm) || (comm = handle_map_find(&comms_without_id, (uintptr_t)handle)))
        return comm;
    return being_freed.handle == handle ? being_freed.comm : add_comm(handle);
}

/* The record leaves the map first, since another thread may get the handle at once. */
int observe_comm_free(struct call_context *call) {
    const MPI_Comm *variable = LAST_ARGUMENT(call, MPI_Comm *);
    MPI_Comm handle = variable ? *variable : MPI_COMM_NULL;
    const struct being_freed outer = being_freed;
    being_freed = (struct being_freed){handle, describe_comm(handle)};
    struct comm *own = handle_map_find(&comms_without_id, (uintptr_t)handle);
    handle_map_remove(&comms_without_id, (uintptr_t)handle, own);
    int error = call_proceed(call);
    /* An error handler may have jumped out of an earlier attempt, whose record is gone now. */
    being_freed = outer.handle == handle ? (struct being_freed){0} : outer;
    delete_comm(own);
    return error;
}
