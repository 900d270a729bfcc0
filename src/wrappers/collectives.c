/* Collective calls, and the making of communicators. Counting them tells who waits for whom. */
#include "checker/matching/matching.h"
#include "state/comm_naming.h"
#include "state/request_arguments.h"
#include "wrappers/wrappers.h"

INLINE struct comm *comm_of(const struct call_context *call) {
    return comm_recall((uintptr_t)ARGUMENT_OF(call, MPI_Comm, comm));
}

INLINE int wait_in_collective(const struct call_context *call) {
    struct activity *activity =
        enter_dependencies(caller_of(call), call->id, count_collective(comm_of(call), call->id), 1);
    activity->collectives++;
    return activity_leave(activity, pass_on(call));
}

INLINE int collective(struct call_context *call) {
    before_waiting_for_others();
    return wait_in_collective(call);
}

/* A nonblocking collective. */
INLINE int begin(struct call_context *call) {
    struct wait_dependency dependency = count_collective(comm_of(call), call->id);
    int error = pass_on(call);
    if (LIKELY(error == MPI_SUCCESS))
        request_begun(name_of_new_request(call), dependency, (struct senders){0});
    return error;
}

/* Whether the child gets an id must not depend on what only some members know. */
static int create(struct call_context *call) {
    struct comm *parent = comm_of(call);
    uint64_t seed = parent ? hash_mix(parent->id, ++parent->children) : 0;
    int error = HAS_ROLE(call, request) ? begin(call) : wait_in_collective(call);
    if (error == MPI_SUCCESS && parent)
        name_child(*ARGUMENT_OF(call, MPI_Comm *, new_comm), seed,
                   INFO_OF(call)->is_duplicate ? parent : NULL);
    return error;
}

/* For a child whose id cannot follow from its parent's. */
static int create_and_agree(struct call_context *call) {
    int error = pass_on(call);
    if (error == MPI_SUCCESS)
        name_by_agreement(*ARGUMENT_OF(call, MPI_Comm *, new_comm));
    return error;
}

/* The communicator keeps its record during the call, since attribute callbacks may use it. */
static int free_comm(struct call_context *call) {
    const MPI_Comm *variable = LAST_ARGUMENT(call, MPI_Comm *);
    uintptr_t handle = variable ? (uintptr_t)*variable : 0;
    struct comm *comm = comm_recall(handle);
    int error = pass_on(call);
    if (comm && error == MPI_SUCCESS)
        comm_remove(handle, comm);
    return error;
}

/* clang-format off */
int wrap_Barrier(PARAMETERS(1)) { return HANDLE(collective, Barrier, ARGUMENTS(1)); }
int wrap_Bcast(PARAMETERS(5)) { return HANDLE(collective, Bcast, ARGUMENTS(5)); }
int wrap_Bcast_c(PARAMETERS(5)) { return HANDLE(collective, Bcast_c, ARGUMENTS(5)); }
int wrap_Gather(PARAMETERS(8)) { return HANDLE(collective, Gather, ARGUMENTS(8)); }
int wrap_Gather_c(PARAMETERS(8)) { return HANDLE(collective, Gather_c, ARGUMENTS(8)); }
int wrap_Gatherv(PARAMETERS(9)) { return HANDLE(collective, Gatherv, ARGUMENTS(9)); }
int wrap_Gatherv_c(PARAMETERS(9)) { return HANDLE(collective, Gatherv_c, ARGUMENTS(9)); }
int wrap_Scatter(PARAMETERS(8)) { return HANDLE(collective, Scatter, ARGUMENTS(8)); }
int wrap_Scatter_c(PARAMETERS(8)) { return HANDLE(collective, Scatter_c, ARGUMENTS(8)); }
int wrap_Scatterv(PARAMETERS(9)) { return HANDLE(collective, Scatterv, ARGUMENTS(9)); }
int wrap_Scatterv_c(PARAMETERS(9)) { return HANDLE(collective, Scatterv_c, ARGUMENTS(9)); }
int wrap_Allgather(PARAMETERS(7)) { return HANDLE(collective, Allgather, ARGUMENTS(7)); }
int wrap_Allgather_c(PARAMETERS(7)) { return HANDLE(collective, Allgather_c, ARGUMENTS(7)); }
int wrap_Allgatherv(PARAMETERS(8)) { return HANDLE(collective, Allgatherv, ARGUMENTS(8)); }
int wrap_Allgatherv_c(PARAMETERS(8)) { return HANDLE(collective, Allgatherv_c, ARGUMENTS(8)); }
int wrap_Alltoall(PARAMETERS(7)) { return HANDLE(collective, Alltoall, ARGUMENTS(7)); }
int wrap_Alltoall_c(PARAMETERS(7)) { return HANDLE(collective, Alltoall_c, ARGUMENTS(7)); }
int wrap_Alltoallv(PARAMETERS(9)) { return HANDLE(collective, Alltoallv, ARGUMENTS(9)); }
int wrap_Alltoallv_c(PARAMETERS(9)) { return HANDLE(collective, Alltoallv_c, ARGUMENTS(9)); }
int wrap_Alltoallw(PARAMETERS(9)) { return HANDLE(collective, Alltoallw, ARGUMENTS(9)); }
int wrap_Alltoallw_c(PARAMETERS(9)) { return HANDLE(collective, Alltoallw_c, ARGUMENTS(9)); }
int wrap_Reduce(PARAMETERS(7)) { return HANDLE(collective, Reduce, ARGUMENTS(7)); }
int wrap_Reduce_c(PARAMETERS(7)) { return HANDLE(collective, Reduce_c, ARGUMENTS(7)); }
int wrap_Allreduce(PARAMETERS(6)) { return HANDLE(collective, Allreduce, ARGUMENTS(6)); }
int wrap_Allreduce_c(PARAMETERS(6)) { return HANDLE(collective, Allreduce_c, ARGUMENTS(6)); }
int wrap_Reduce_scatter(PARAMETERS(6)) { return HANDLE(collective, Reduce_scatter, ARGUMENTS(6)); }
int wrap_Reduce_scatter_c(PARAMETERS(6)) { return HANDLE(collective, Reduce_scatter_c, ARGUMENTS(6)); }
int wrap_Reduce_scatter_block(PARAMETERS(6)) { return HANDLE(collective, Reduce_scatter_block, ARGUMENTS(6)); }
int wrap_Reduce_scatter_block_c(PARAMETERS(6)) { return HANDLE(collective, Reduce_scatter_block_c, ARGUMENTS(6)); }
int wrap_Scan(PARAMETERS(6)) { return HANDLE(collective, Scan, ARGUMENTS(6)); }
int wrap_Scan_c(PARAMETERS(6)) { return HANDLE(collective, Scan_c, ARGUMENTS(6)); }
int wrap_Exscan(PARAMETERS(6)) { return HANDLE(collective, Exscan, ARGUMENTS(6)); }
int wrap_Exscan_c(PARAMETERS(6)) { return HANDLE(collective, Exscan_c, ARGUMENTS(6)); }
int wrap_Neighbor_allgather(PARAMETERS(7)) { return HANDLE(collective, Neighbor_allgather, ARGUMENTS(7)); }
int wrap_Neighbor_allgather_c(PARAMETERS(7)) { return HANDLE(collective, Neighbor_allgather_c, ARGUMENTS(7)); }
int wrap_Neighbor_allgatherv(PARAMETERS(8)) { return HANDLE(collective, Neighbor_allgatherv, ARGUMENTS(8)); }
int wrap_Neighbor_allgatherv_c(PARAMETERS(8)) { return HANDLE(collective, Neighbor_allgatherv_c, ARGUMENTS(8)); }
int wrap_Neighbor_alltoall(PARAMETERS(7)) { return HANDLE(collective, Neighbor_alltoall, ARGUMENTS(7)); }
int wrap_Neighbor_alltoall_c(PARAMETERS(7)) { return HANDLE(collective, Neighbor_alltoall_c, ARGUMENTS(7)); }
int wrap_Neighbor_alltoallv(PARAMETERS(9)) { return HANDLE(collective, Neighbor_alltoallv, ARGUMENTS(9)); }
int wrap_Neighbor_alltoallv_c(PARAMETERS(9)) { return HANDLE(collective, Neighbor_alltoallv_c, ARGUMENTS(9)); }
int wrap_Neighbor_alltoallw(PARAMETERS(9)) { return HANDLE(collective, Neighbor_alltoallw, ARGUMENTS(9)); }
int wrap_Neighbor_alltoallw_c(PARAMETERS(9)) { return HANDLE(collective, Neighbor_alltoallw_c, ARGUMENTS(9)); }
int wrap_Ibarrier(PARAMETERS(2)) { return HANDLE(begin, Ibarrier, ARGUMENTS(2)); }
int wrap_Ibcast(PARAMETERS(6)) { return HANDLE(begin, Ibcast, ARGUMENTS(6)); }
int wrap_Ibcast_c(PARAMETERS(6)) { return HANDLE(begin, Ibcast_c, ARGUMENTS(6)); }
int wrap_Igather(PARAMETERS(9)) { return HANDLE(begin, Igather, ARGUMENTS(9)); }
int wrap_Igather_c(PARAMETERS(9)) { return HANDLE(begin, Igather_c, ARGUMENTS(9)); }
int wrap_Igatherv(PARAMETERS(10)) { return HANDLE(begin, Igatherv, ARGUMENTS(10)); }
int wrap_Igatherv_c(PARAMETERS(10)) { return HANDLE(begin, Igatherv_c, ARGUMENTS(10)); }
int wrap_Iscatter(PARAMETERS(9)) { return HANDLE(begin, Iscatter, ARGUMENTS(9)); }
int wrap_Iscatter_c(PARAMETERS(9)) { return HANDLE(begin, Iscatter_c, ARGUMENTS(9)); }
int wrap_Iscatterv(PARAMETERS(10)) { return HANDLE(begin, Iscatterv, ARGUMENTS(10)); }
int wrap_Iscatterv_c(PARAMETERS(10)) { return HANDLE(begin, Iscatterv_c, ARGUMENTS(10)); }
int wrap_Iallgather(PARAMETERS(8)) { return HANDLE(begin, Iallgather, ARGUMENTS(8)); }
int wrap_Iallgather_c(PARAMETERS(8)) { return HANDLE(begin, Iallgather_c, ARGUMENTS(8)); }
int wrap_Iallgatherv(PARAMETERS(9)) { return HANDLE(begin, Iallgatherv, ARGUMENTS(9)); }
int wrap_Iallgatherv_c(PARAMETERS(9)) { return HANDLE(begin, Iallgatherv_c, ARGUMENTS(9)); }
int wrap_Ialltoall(PARAMETERS(8)) { return HANDLE(begin, Ialltoall, ARGUMENTS(8)); }
int wrap_Ialltoall_c(PARAMETERS(8)) { return HANDLE(begin, Ialltoall_c, ARGUMENTS(8)); }
int wrap_Ialltoallv(PARAMETERS(10)) { return HANDLE(begin, Ialltoallv, ARGUMENTS(10)); }
int wrap_Ialltoallv_c(PARAMETERS(10)) { return HANDLE(begin, Ialltoallv_c, ARGUMENTS(10)); }
int wrap_Ialltoallw(PARAMETERS(10)) { return HANDLE(begin, Ialltoallw, ARGUMENTS(10)); }
int wrap_Ialltoallw_c(PARAMETERS(10)) { return HANDLE(begin, Ialltoallw_c, ARGUMENTS(10)); }
int wrap_Ireduce(PARAMETERS(8)) { return HANDLE(begin, Ireduce, ARGUMENTS(8)); }
int wrap_Ireduce_c(PARAMETERS(8)) { return HANDLE(begin, Ireduce_c, ARGUMENTS(8)); }
int wrap_Iallreduce(PARAMETERS(7)) { return HANDLE(begin, Iallreduce, ARGUMENTS(7)); }
int wrap_Iallreduce_c(PARAMETERS(7)) { return HANDLE(begin, Iallreduce_c, ARGUMENTS(7)); }
int wrap_Ireduce_scatter(PARAMETERS(7)) { return HANDLE(begin, Ireduce_scatter, ARGUMENTS(7)); }
int wrap_Ireduce_scatter_c(PARAMETERS(7)) { return HANDLE(begin, Ireduce_scatter_c, ARGUMENTS(7)); }
int wrap_Ireduce_scatter_block(PARAMETERS(7)) { return HANDLE(begin, Ireduce_scatter_block, ARGUMENTS(7)); }
int wrap_Ireduce_scatter_block_c(PARAMETERS(7)) { return HANDLE(begin, Ireduce_scatter_block_c, ARGUMENTS(7)); }
int wrap_Iscan(PARAMETERS(7)) { return HANDLE(begin, Iscan, ARGUMENTS(7)); }
int wrap_Iscan_c(PARAMETERS(7)) { return HANDLE(begin, Iscan_c, ARGUMENTS(7)); }
int wrap_Iexscan(PARAMETERS(7)) { return HANDLE(begin, Iexscan, ARGUMENTS(7)); }
int wrap_Iexscan_c(PARAMETERS(7)) { return HANDLE(begin, Iexscan_c, ARGUMENTS(7)); }
int wrap_Ineighbor_allgather(PARAMETERS(8)) { return HANDLE(begin, Ineighbor_allgather, ARGUMENTS(8)); }
int wrap_Ineighbor_allgather_c(PARAMETERS(8)) { return HANDLE(begin, Ineighbor_allgather_c, ARGUMENTS(8)); }
int wrap_Ineighbor_allgatherv(PARAMETERS(9)) { return HANDLE(begin, Ineighbor_allgatherv, ARGUMENTS(9)); }
int wrap_Ineighbor_allgatherv_c(PARAMETERS(9)) { return HANDLE(begin, Ineighbor_allgatherv_c, ARGUMENTS(9)); }
int wrap_Ineighbor_alltoall(PARAMETERS(8)) { return HANDLE(begin, Ineighbor_alltoall, ARGUMENTS(8)); }
int wrap_Ineighbor_alltoall_c(PARAMETERS(8)) { return HANDLE(begin, Ineighbor_alltoall_c, ARGUMENTS(8)); }
int wrap_Ineighbor_alltoallv(PARAMETERS(10)) { return HANDLE(begin, Ineighbor_alltoallv, ARGUMENTS(10)); }
int wrap_Ineighbor_alltoallv_c(PARAMETERS(10)) { return HANDLE(begin, Ineighbor_alltoallv_c, ARGUMENTS(10)); }
int wrap_Ineighbor_alltoallw(PARAMETERS(10)) { return HANDLE(begin, Ineighbor_alltoallw, ARGUMENTS(10)); }
int wrap_Ineighbor_alltoallw_c(PARAMETERS(10)) { return HANDLE(begin, Ineighbor_alltoallw_c, ARGUMENTS(10)); }
int wrap_Comm_dup(PARAMETERS(2)) { return HANDLE(create, Comm_dup, ARGUMENTS(2)); }
int wrap_Comm_dup_with_info(PARAMETERS(3)) { return HANDLE(create, Comm_dup_with_info, ARGUMENTS(3)); }
int wrap_Comm_create(PARAMETERS(3)) { return HANDLE(create, Comm_create, ARGUMENTS(3)); }
int wrap_Comm_split(PARAMETERS(4)) { return HANDLE(create, Comm_split, ARGUMENTS(4)); }
int wrap_Comm_split_type(PARAMETERS(5)) { return HANDLE(create, Comm_split_type, ARGUMENTS(5)); }
int wrap_Cart_create(PARAMETERS(6)) { return HANDLE(create, Cart_create, ARGUMENTS(6)); }
int wrap_Cart_sub(PARAMETERS(3)) { return HANDLE(create, Cart_sub, ARGUMENTS(3)); }
int wrap_Graph_create(PARAMETERS(6)) { return HANDLE(create, Graph_create, ARGUMENTS(6)); }
int wrap_Dist_graph_create(PARAMETERS(9)) { return HANDLE(create, Dist_graph_create, ARGUMENTS(9)); }
int wrap_Dist_graph_create_adjacent(PARAMETERS(10)) { return HANDLE(create, Dist_graph_create_adjacent, ARGUMENTS(10)); }
int wrap_Comm_idup(PARAMETERS(3)) { return HANDLE(create, Comm_idup, ARGUMENTS(3)); }
int wrap_Comm_create_group(PARAMETERS(4)) { return HANDLE(create_and_agree, Comm_create_group, ARGUMENTS(4)); }
int wrap_Intercomm_merge(PARAMETERS(3)) { return HANDLE(create_and_agree, Intercomm_merge, ARGUMENTS(3)); }
int wrap_Comm_free(PARAMETERS(1)) { return HANDLE(free_comm, Comm_free, ARGUMENTS(1)); }
int wrap_Comm_disconnect(PARAMETERS(1)) { return HANDLE(free_comm, Comm_disconnect, ARGUMENTS(1)); }
/* clang-format on */
