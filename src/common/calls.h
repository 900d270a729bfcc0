/* The table of intercepted calls, as X(name without MPI_, number of arguments). */
#pragma once

#include <stdbool.h>

/* Each has a wrap_NAME in src/wrappers. */
#define WRAPPED_CALLS(X) TYPED_CALLS(X) UNTYPED_CALLS(X)

#define TYPED_CALLS(X)                                                                             \
    MESSAGE_CALLS(X)                                                                               \
    X(Comm_create_group, 4)                                                                        \
    X(Intercomm_merge, 3)                                                                          \
    X(Comm_idup, 3)                                                                                \
    X(Comm_free, 1)                                                                                \
    X(Comm_disconnect, 1)                                                                          \
    X(Init, 2)                                                                                     \
    X(Init_thread, 4)                                                                              \
    X(Session_init, 3)                                                                             \
    X(Comm_spawn, 8)                                                                               \
    X(Comm_spawn_multiple, 9)                                                                      \
    X(Finalize, 0)                                                                                 \
    X(Abort, 2)                                                                                    \
    X(Group_free, 1)                                                                               \
    X(Type_commit, 1)                                                                              \
    X(Type_free, 1)                                                                                \
    X(Type_get_contents, 7)                                                                        \
    X(Type_get_contents_c, 9)                                                                      \
    X(File_get_view, 5)                                                                            \
    X(Alloc_mem, 3)                                                                                \
    X(Free_mem, 1)                                                                                 \
    WINDOW_CALLS(X)                                                                                \
    X(Win_attach, 3)                                                                               \
    X(Win_detach, 2)                                                                               \
    WITH_LARGE_COUNT(X, Win_shared_query, 5)                                                       \
    X(Win_get_group, 2)                                                                            \
    X(Win_set_attr, 3)                                                                             \
    X(Win_delete_attr, 2)                                                                          \
    X(Win_get_name, 3)                                                                             \
    X(Comm_create_errhandler, 2)                                                                   \
    X(Win_create_errhandler, 2)                                                                    \
    X(Win_call_errhandler, 2)                                                                      \
    X(Win_get_attr, 4)                                                                             \
    X(Win_get_info, 2)                                                                             \
    X(Win_set_info, 2)                                                                             \
    X(Win_set_name, 2)                                                                             \
    X(Win_set_errhandler, 2)                                                                       \
    X(Win_get_errhandler, 2)

/* Making and freeing windows, operations and synchronisation. */
#define WINDOW_CALLS(X)                                                                            \
    WITH_LARGE_COUNT(X, Win_create, 6)                                                             \
    WITH_LARGE_COUNT(X, Win_allocate, 6)                                                           \
    WITH_LARGE_COUNT(X, Win_allocate_shared, 6)                                                    \
    X(Win_create_dynamic, 3)                                                                       \
    X(Win_free, 1)                                                                                 \
    WITH_LARGE_COUNT(X, Put, 8)                                                                    \
    WITH_LARGE_COUNT(X, Get, 8)                                                                    \
    WITH_LARGE_COUNT(X, Accumulate, 9)                                                             \
    WITH_LARGE_COUNT(X, Get_accumulate, 12)                                                        \
    X(Fetch_and_op, 7)                                                                             \
    X(Compare_and_swap, 7)                                                                         \
    WITH_LARGE_COUNT(X, Rput, 9)                                                                   \
    WITH_LARGE_COUNT(X, Rget, 9)                                                                   \
    WITH_LARGE_COUNT(X, Raccumulate, 10)                                                           \
    WITH_LARGE_COUNT(X, Rget_accumulate, 13)                                                       \
    X(Win_fence, 2)                                                                                \
    X(Win_post, 3)                                                                                 \
    X(Win_start, 3)                                                                                \
    X(Win_complete, 1)                                                                             \
    X(Win_wait, 1)                                                                                 \
    X(Win_test, 2)                                                                                 \
    X(Win_lock, 4)                                                                                 \
    X(Win_unlock, 2)                                                                               \
    X(Win_lock_all, 2)                                                                             \
    X(Win_unlock_all, 1)                                                                           \
    X(Win_flush, 2)                                                                                \
    X(Win_flush_all, 1)                                                                            \
    X(Win_flush_local, 2)                                                                          \
    X(Win_flush_local_all, 1)                                                                      \
    X(Win_sync, 1)

/* Followed only to tell what a rank waits for, and what it comes after. */
#define MESSAGE_CALLS(X)                                                                           \
    WITH_LARGE_COUNT(X, Send, 6)                                                                   \
    WITH_LARGE_COUNT(X, Isend, 7)                                                                  \
    WITH_LARGE_COUNT(X, Send_init, 7)                                                              \
    WITH_LARGE_COUNT(X, Bsend, 6)                                                                  \
    WITH_LARGE_COUNT(X, Ibsend, 7)                                                                 \
    WITH_LARGE_COUNT(X, Bsend_init, 7)                                                             \
    WITH_LARGE_COUNT(X, Rsend, 6)                                                                  \
    WITH_LARGE_COUNT(X, Irsend, 7)                                                                 \
    WITH_LARGE_COUNT(X, Rsend_init, 7)                                                             \
    WITH_LARGE_COUNT(X, Ssend, 6)                                                                  \
    WITH_LARGE_COUNT(X, Issend, 7)                                                                 \
    WITH_LARGE_COUNT(X, Ssend_init, 7)                                                             \
    WITH_LARGE_COUNT(X, Recv, 7)                                                                   \
    WITH_LARGE_COUNT(X, Irecv, 7)                                                                  \
    WITH_LARGE_COUNT(X, Recv_init, 7)                                                              \
    WITH_LARGE_COUNT(X, Sendrecv, 12)                                                              \
    WITH_LARGE_COUNT(X, Isendrecv, 12)                                                             \
    WITH_LARGE_COUNT(X, Sendrecv_replace, 9)                                                       \
    WITH_LARGE_COUNT(X, Isendrecv_replace, 9)                                                      \
    X(Probe, 4)                                                                                    \
    X(Mprobe, 5)                                                                                   \
    X(Improbe, 6)                                                                                  \
    X(Start, 1)                                                                                    \
    X(Startall, 2)                                                                                 \
    X(Cancel, 1)                                                                                   \
    X(Request_free, 1)                                                                             \
    X(Wait, 2)                                                                                     \
    X(Waitall, 3)                                                                                  \
    X(Waitany, 4)                                                                                  \
    X(Waitsome, 5)                                                                                 \
    X(Test, 3)                                                                                     \
    X(Testall, 4)                                                                                  \
    X(Testany, 5)                                                                                  \
    X(Testsome, 5)

/* Likewise. Their wrappers need one or two arguments, and pass all on as words. */
#define UNTYPED_CALLS(X)                                                                           \
    BLOCKING_COLLECTIVES(X) NONBLOCKING_COLLECTIVES(X) COMM_CONSTRUCTORS(X) TYPE_CONSTRUCTORS(X)

#define BLOCKING_COLLECTIVES(X)                                                                    \
    X(Barrier, 1)                                                                                  \
    WITH_LARGE_COUNT(X, Bcast, 5)                                                                  \
    WITH_LARGE_COUNT(X, Gather, 8)                                                                 \
    WITH_LARGE_COUNT(X, Gatherv, 9)                                                                \
    WITH_LARGE_COUNT(X, Scatter, 8)                                                                \
    WITH_LARGE_COUNT(X, Scatterv, 9)                                                               \
    WITH_LARGE_COUNT(X, Allgather, 7)                                                              \
    WITH_LARGE_COUNT(X, Allgatherv, 8)                                                             \
    WITH_LARGE_COUNT(X, Alltoall, 7)                                                               \
    WITH_LARGE_COUNT(X, Alltoallv, 9)                                                              \
    WITH_LARGE_COUNT(X, Alltoallw, 9)                                                              \
    WITH_LARGE_COUNT(X, Reduce, 7)                                                                 \
    WITH_LARGE_COUNT(X, Allreduce, 6)                                                              \
    WITH_LARGE_COUNT(X, Reduce_scatter, 6)                                                         \
    WITH_LARGE_COUNT(X, Reduce_scatter_block, 6)                                                   \
    WITH_LARGE_COUNT(X, Scan, 6)                                                                   \
    WITH_LARGE_COUNT(X, Exscan, 6)                                                                 \
    WITH_LARGE_COUNT(X, Neighbor_allgather, 7)                                                     \
    WITH_LARGE_COUNT(X, Neighbor_allgatherv, 8)                                                    \
    WITH_LARGE_COUNT(X, Neighbor_alltoall, 7)                                                      \
    WITH_LARGE_COUNT(X, Neighbor_alltoallv, 9)                                                     \
    WITH_LARGE_COUNT(X, Neighbor_alltoallw, 9)

#define NONBLOCKING_COLLECTIVES(X)                                                                 \
    X(Ibarrier, 2)                                                                                 \
    WITH_LARGE_COUNT(X, Ibcast, 6)                                                                 \
    WITH_LARGE_COUNT(X, Igather, 9)                                                                \
    WITH_LARGE_COUNT(X, Igatherv, 10)                                                              \
    WITH_LARGE_COUNT(X, Iscatter, 9)                                                               \
    WITH_LARGE_COUNT(X, Iscatterv, 10)                                                             \
    WITH_LARGE_COUNT(X, Iallgather, 8)                                                             \
    WITH_LARGE_COUNT(X, Iallgatherv, 9)                                                            \
    WITH_LARGE_COUNT(X, Ialltoall, 8)                                                              \
    WITH_LARGE_COUNT(X, Ialltoallv, 10)                                                            \
    WITH_LARGE_COUNT(X, Ialltoallw, 10)                                                            \
    WITH_LARGE_COUNT(X, Ireduce, 8)                                                                \
    WITH_LARGE_COUNT(X, Iallreduce, 7)                                                             \
    WITH_LARGE_COUNT(X, Ireduce_scatter, 7)                                                        \
    WITH_LARGE_COUNT(X, Ireduce_scatter_block, 7)                                                  \
    WITH_LARGE_COUNT(X, Iscan, 7)                                                                  \
    WITH_LARGE_COUNT(X, Iexscan, 7)                                                                \
    WITH_LARGE_COUNT(X, Ineighbor_allgather, 8)                                                    \
    WITH_LARGE_COUNT(X, Ineighbor_allgatherv, 9)                                                   \
    WITH_LARGE_COUNT(X, Ineighbor_alltoall, 8)                                                     \
    WITH_LARGE_COUNT(X, Ineighbor_alltoallv, 10)                                                   \
    WITH_LARGE_COUNT(X, Ineighbor_alltoallw, 10)

#define COMM_CONSTRUCTORS(X)                                                                       \
    X(Comm_dup, 2)                                                                                 \
    X(Comm_dup_with_info, 3)                                                                       \
    X(Comm_create, 3)                                                                              \
    X(Comm_split, 4)                                                                               \
    X(Comm_split_type, 5)                                                                          \
    X(Cart_create, 6)                                                                              \
    X(Cart_sub, 3)                                                                                 \
    X(Graph_create, 6)                                                                             \
    X(Dist_graph_create, 9)                                                                        \
    X(Dist_graph_create_adjacent, 10)

#define TYPE_CONSTRUCTORS(X)                                                                       \
    WITH_LARGE_COUNT(X, Type_contiguous, 3)                                                        \
    WITH_LARGE_COUNT(X, Type_vector, 5)                                                            \
    WITH_LARGE_COUNT(X, Type_create_hvector, 5)                                                    \
    WITH_LARGE_COUNT(X, Type_indexed, 5)                                                           \
    WITH_LARGE_COUNT(X, Type_create_hindexed, 5)                                                   \
    WITH_LARGE_COUNT(X, Type_create_indexed_block, 5)                                              \
    WITH_LARGE_COUNT(X, Type_create_hindexed_block, 5)                                             \
    WITH_LARGE_COUNT(X, Type_create_struct, 5)                                                     \
    WITH_LARGE_COUNT(X, Type_create_subarray, 7)                                                   \
    WITH_LARGE_COUNT(X, Type_create_darray, 10)                                                    \
    WITH_LARGE_COUNT(X, Type_create_resized, 4)                                                    \
    X(Type_dup, 2)                                                                                 \
    X(Type_create_f90_integer, 2)                                                                  \
    X(Type_create_f90_real, 3)                                                                     \
    X(Type_create_f90_complex, 3)

/* Only the search for races needs these. */
#define ORDERING_CALLS(X)                                                                          \
    X(Iprobe, 5)                                                                                   \
    WITH_LARGE_COUNT(X, Mrecv, 5)                                                                  \
    WITH_LARGE_COUNT(X, Imrecv, 5)                                                                 \
    X(Request_get_status, 3)

/* Each has a racing_NAME in src/wrappers/races. */
#define RACING_TYPED_CALLS(X)                                                                      \
    MESSAGE_CALLS(X)                                                                               \
    ORDERING_CALLS(X)                                                                              \
    WINDOW_CALLS(X)                                                                                \
    X(Win_attach, 3) X(Win_detach, 2) X(Comm_free, 1) X(Comm_disconnect, 1) X(Abort, 2)
#define RACING_UNTYPED_CALLS(X)                                                                    \
    BLOCKING_COLLECTIVES(X) NONBLOCKING_COLLECTIVES(X) COMM_CONSTRUCTORS(X)

/* No rule or fixup needs these: they go straight on. */
#define FORWARDED_CALLS(X)                                                                         \
    X(Win_create_keyval, 4)                                                                        \
    X(Win_free_keyval, 1)

/* Macros in some libraries and absent from others, so the back end never calls them. */
#define CONVERSION_CALLS(X) X(Win_c2f, 1) X(Win_f2c, 1) X(Win_toint, 1) X(Win_fromint, 1)

#define WITH_LARGE_COUNT(X, name, arity) X(name, arity) X(name##_c, arity)

#define ALL_CALLS(X) WRAPPED_CALLS(X) ORDERING_CALLS(X) FORWARDED_CALLS(X) CONVERSION_CALLS(X)

/* Not MPI's, and not exported, but a finding may name them. */
#define RELEASE_CALLS(X)                                                                           \
    X(free, 1) X(realloc, 2) X(reallocarray, 3) X(munmap, 2) X(mremap, 5) X(shmdt, 1) X(delete, 1)

/* Nor are these, which stand for the program's own accesses. */
#define ACCESS_CALLS(X) X(load, 0) X(store, 0)

#define CALL_ENUMERATOR(name, arity) CALL_##name,
enum call {
    ALL_CALLS(CALL_ENUMERATOR) CALL_COUNT,
    RELEASE_CALLS(CALL_ENUMERATOR) ACCESS_CALLS(CALL_ENUMERATOR)
};
#undef CALL_ENUMERATOR

/* "MPI_Put". */
const char *call_name(enum call call);

/* "PMPI_Put". */
const char *call_profiling_name(enum call call);

/* MPI_Put for MPI_Put_c. */
enum call call_without_large_count(enum call call);

bool call_creates_window(enum call call);

static inline bool call_is_access(enum call call) {
    return call == CALL_load || call == CALL_store;
}
