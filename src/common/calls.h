/* The table of intercepted calls. The exports, the routing and the wrappers' declarations all
 * follow from it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A row is KIND(name without MPI_, number of arguments, category, fields of struct call_info).
 *
 * TYPED: src/wrappers has a wrap_NAME with the prototype of mpi.h.
 * WORDS: its wrap_NAME takes machine words, and so needs no prototype, which older headers lack.
 * FORWARDED: the call has no wrapper, and goes straight on.
 * AND_LARGE makes a second row, for the form with a large count. */
/* clang-format off */
#define CALL_TABLE(TYPED, WORDS, FORWARDED)                                                        \
    /* Making and freeing windows */                                                               \
    AND_LARGE(TYPED, Win_create, 6, CREATION, .base = 1, .size = 2, .unit = 3, .info = 4,          \
              .comm = 5)                                                                           \
    AND_LARGE(TYPED, Win_allocate, 6, CREATION, .size = 1, .unit = 2, .info = 3, .comm = 4,        \
              .allocated = 5)                                                                      \
    AND_LARGE(TYPED, Win_allocate_shared, 6, CREATION, .size = 1, .unit = 2, .info = 3, .comm = 4, \
              .allocated = 5)                                                                      \
    TYPED(Win_create_dynamic, 3, CREATION, .info = 1, .comm = 2)                                   \
    TYPED(Win_free, 1, WINDOW_FREE)                                                                \
    TYPED(Win_attach, 3, ATTACHMENT, .window = 1, .base = 2, .size = 3)                            \
    TYPED(Win_detach, 2, ATTACHMENT, .window = 1, .base = 2)                                       \
    /* Operations */                                                                               \
    AND_LARGE(WORDS, Put, 8, OPERATION, .origin = 1, .target = 4, .window = 8)                     \
    AND_LARGE(WORDS, Rput, 9, OPERATION, .origin = 1, .target = 4, .window = 8, .request = 9)      \
    AND_LARGE(WORDS, Get, 8, OPERATION, .result = 1, .target = 4, .window = 8)                     \
    AND_LARGE(WORDS, Rget, 9, OPERATION, .result = 1, .target = 4, .window = 8, .request = 9)      \
    AND_LARGE(WORDS, Accumulate, 9, OPERATION, .origin = 1, .target = 4, .op = 8, .window = 9)     \
    AND_LARGE(WORDS, Raccumulate, 10, OPERATION, .origin = 1, .target = 4, .op = 8,                \
              .window = 9, .request = 10)                                                          \
    AND_LARGE(WORDS, Get_accumulate, 12, OPERATION, .origin = 1, .result = 4, .target = 7,         \
              .op = 11, .window = 12)                                                              \
    AND_LARGE(WORDS, Rget_accumulate, 13, OPERATION, .origin = 1, .result = 4, .target = 7,        \
              .op = 11, .window = 12, .request = 13)                                               \
    WORDS(Fetch_and_op, 7, OPERATION, .origin = 1, .result = 2, .type = 3, .target = 4,            \
          .op = 6, .window = 7)                                                                    \
    WORDS(Compare_and_swap, 7, OPERATION, .origin = 1, .compare = 2, .result = 3, .type = 4,       \
          .target = 5, .window = 7)                                                                \
    /* Synchronisation */                                                                          \
    TYPED(Win_fence, 2, ACTIVE, .assertion = 1, .window = 2)                                       \
    TYPED(Win_post, 3, ACTIVE, .group = 1, .assertion = 2, .window = 3)                            \
    TYPED(Win_start, 3, ACTIVE, .group = 1, .assertion = 2, .window = 3)                           \
    TYPED(Win_complete, 1, ACTIVE, .window = 1)                                                    \
    TYPED(Win_wait, 1, ACTIVE, .window = 1)                                                        \
    TYPED(Win_test, 2, ACTIVE, .window = 1, .flag = 2)                                             \
    TYPED(Win_lock, 4, LOCK, .lock_type = 1, .target = 2, .assertion = 3, .window = 4)             \
    TYPED(Win_lock_all, 2, LOCK, .assertion = 1, .window = 2)                                      \
    TYPED(Win_unlock, 2, UNLOCK, .target = 1, .window = 2)                                         \
    TYPED(Win_unlock_all, 1, UNLOCK, .window = 1)                                                  \
    TYPED(Win_flush, 2, FLUSH, .target = 1, .window = 2)                                           \
    TYPED(Win_flush_all, 1, FLUSH, .window = 1)                                                    \
    TYPED(Win_flush_local, 2, FLUSH, .is_local = true, .target = 1, .window = 2)                   \
    TYPED(Win_flush_local_all, 1, FLUSH, .is_local = true, .window = 1)                            \
    TYPED(Win_sync, 1, SYNC, .window = 1)                                                          \
    /* The other properties of a window */                                                         \
    AND_LARGE(TYPED, Win_shared_query, 5, OTHER, .window = 1)                                      \
    TYPED(Win_get_group, 2, OTHER, .window = 1)                                                    \
    TYPED(Win_set_attr, 3, OTHER, .window = 1)                                                     \
    TYPED(Win_delete_attr, 2, OTHER, .window = 1)                                                  \
    TYPED(Win_get_name, 3, OTHER, .window = 1)                                                     \
    TYPED(Win_create_errhandler, 2, OTHER)                                                         \
    TYPED(Win_call_errhandler, 2, OTHER, .window = 1)                                              \
    TYPED(Win_get_attr, 4, OTHER, .window = 1)                                                     \
    TYPED(Win_get_info, 2, OTHER, .window = 1)                                                     \
    TYPED(Win_set_info, 2, OTHER, .window = 1)                                                     \
    TYPED(Win_set_name, 2, OTHER, .window = 1)                                                     \
    TYPED(Win_set_errhandler, 2, OTHER, .window = 1)                                               \
    TYPED(Win_get_errhandler, 2, OTHER, .window = 1)                                               \
    FORWARDED(Win_create_keyval, 4, OTHER)                                                         \
    FORWARDED(Win_free_keyval, 1, OTHER)                                                           \
    FORWARDED(Win_c2f, 1, OTHER)                                                                   \
    FORWARDED(Win_f2c, 1, OTHER)                                                                   \
    FORWARDED(Win_toint, 1, OTHER)                                                                 \
    FORWARDED(Win_fromint, 1, OTHER)                                                               \
    /* Messages and requests, which tell what a rank waits for and what it comes after */          \
    AND_LARGE(WORDS, Send, 6, MESSAGE, .target = 4, .comm = 6)                                     \
    AND_LARGE(WORDS, Isend, 7, MESSAGE, .target = 4, .comm = 6, .request = 7)                      \
    AND_LARGE(WORDS, Send_init, 7, MESSAGE_INIT, .target = 4, .comm = 6, .request = 7)             \
    AND_LARGE(WORDS, Bsend, 6, MESSAGE, .target = 4, .comm = 6, .is_buffered = true)               \
    AND_LARGE(WORDS, Ibsend, 7, MESSAGE, .target = 4, .comm = 6, .request = 7,                     \
              .is_buffered = true)                                                                 \
    AND_LARGE(WORDS, Bsend_init, 7, MESSAGE_INIT, .target = 4, .comm = 6, .request = 7,            \
              .is_buffered = true)                                                                 \
    AND_LARGE(WORDS, Rsend, 6, MESSAGE, .target = 4, .comm = 6)                                    \
    AND_LARGE(WORDS, Irsend, 7, MESSAGE, .target = 4, .comm = 6, .request = 7)                     \
    AND_LARGE(WORDS, Rsend_init, 7, MESSAGE_INIT, .target = 4, .comm = 6, .request = 7)            \
    AND_LARGE(WORDS, Ssend, 6, MESSAGE, .target = 4, .comm = 6, .is_synchronous = true)            \
    AND_LARGE(WORDS, Issend, 7, MESSAGE, .target = 4, .comm = 6, .request = 7,                     \
              .is_synchronous = true)                                                              \
    AND_LARGE(WORDS, Ssend_init, 7, MESSAGE_INIT, .target = 4, .comm = 6, .request = 7,            \
              .is_synchronous = true)                                                              \
    AND_LARGE(WORDS, Recv, 7, MESSAGE, .source = 4, .comm = 6, .status = 7)                        \
    AND_LARGE(WORDS, Irecv, 7, MESSAGE, .source = 4, .comm = 6, .request = 7)                      \
    AND_LARGE(WORDS, Recv_init, 7, MESSAGE_INIT, .source = 4, .comm = 6, .request = 7)             \
    AND_LARGE(WORDS, Sendrecv, 12, MESSAGE, .target = 4, .source = 9, .comm = 11, .status = 12)    \
    AND_LARGE(WORDS, Isendrecv, 12, MESSAGE, .target = 4, .source = 9, .comm = 11, .request = 12)  \
    AND_LARGE(WORDS, Sendrecv_replace, 9, MESSAGE, .target = 4, .source = 6, .comm = 8,            \
              .status = 9)                                                                         \
    AND_LARGE(WORDS, Isendrecv_replace, 9, MESSAGE, .target = 4, .source = 6, .comm = 8,           \
              .request = 9)                                                                        \
    WORDS(Probe, 4, PROBE, .source = 1, .comm = 3, .status = 4)                                    \
    WORDS(Iprobe, 5, PROBE, .source = 1, .comm = 3, .flag = 4, .status = 5)                        \
    WORDS(Mprobe, 5, PROBE, .source = 1, .comm = 3, .message = 4, .status = 5)                     \
    WORDS(Improbe, 6, PROBE, .source = 1, .comm = 3, .flag = 4, .message = 5, .status = 6)         \
    AND_LARGE(WORDS, Mrecv, 5, MATCHED_RECEIVE, .message = 4, .status = 5)                         \
    AND_LARGE(WORDS, Imrecv, 5, MATCHED_RECEIVE, .message = 4, .request = 5)                       \
    WORDS(Start, 1, START, .requests = 1)                                                          \
    WORDS(Startall, 2, START, .count = 1, .requests = 2)                                           \
    WORDS(Cancel, 1, CANCEL, .requests = 1)                                                        \
    WORDS(Request_free, 1, REQUEST_FREE, .requests = 1)                                            \
    WORDS(Wait, 2, COMPLETION, .requests = 1, .status = 2, .is_wait = true)                        \
    WORDS(Waitall, 3, COMPLETION, .count = 1, .requests = 2, .status = 3, .is_wait = true)         \
    WORDS(Waitany, 4, COMPLETION, .count = 1, .requests = 2, .indices = 3, .status = 4,            \
          .is_wait = true)                                                                         \
    WORDS(Waitsome, 5, COMPLETION, .count = 1, .requests = 2, .index_count = 3, .indices = 4,      \
          .status = 5, .is_wait = true)                                                            \
    WORDS(Test, 3, COMPLETION, .requests = 1, .flag = 2, .status = 3)                              \
    WORDS(Testall, 4, COMPLETION, .count = 1, .requests = 2, .flag = 3, .status = 4)               \
    WORDS(Testany, 5, COMPLETION, .count = 1, .requests = 2, .indices = 3, .flag = 4, .status = 5) \
    WORDS(Testsome, 5, COMPLETION, .count = 1, .requests = 2, .index_count = 3, .indices = 4,      \
          .status = 5)                                                                             \
    WORDS(Request_get_status, 3, COMPLETION, .handle = 1, .flag = 2, .status = 3)                  \
    WORDS(Request_get_status_all, 4, COMPLETION, .count = 1, .requests = 2, .flag = 3,             \
          .status = 4)                                                                             \
    WORDS(Request_get_status_any, 5, COMPLETION, .count = 1, .requests = 2, .indices = 3,          \
          .flag = 4, .status = 5)                                                                  \
    WORDS(Request_get_status_some, 5, COMPLETION, .count = 1, .requests = 2, .index_count = 3,     \
          .indices = 4, .status = 5)                                                               \
    /* Collective calls */                                                                         \
    WORDS(Barrier, 1, COLLECTIVE, .comm = 1, .needs_all = true)                                    \
    AND_LARGE(WORDS, Bcast, 5, COLLECTIVE, .root = 4, .comm = 5, .flow = FLOW_FROM_ROOT,           \
              .buffers = AS_IN_BCAST)                                                              \
    AND_LARGE(WORDS, Gather, 8, COLLECTIVE, .root = 7, .comm = 8, .flow = FLOW_TO_ROOT,            \
              .buffers = AS_IN_GATHER)                                                             \
    AND_LARGE(WORDS, Gatherv, 9, COLLECTIVE, .root = 8, .comm = 9, .flow = FLOW_TO_ROOT,           \
              .buffers = AS_IN_GATHERV)                                                            \
    AND_LARGE(WORDS, Scatter, 8, COLLECTIVE, .root = 7, .comm = 8, .flow = FLOW_FROM_ROOT,         \
              .buffers = AS_IN_SCATTER)                                                            \
    AND_LARGE(WORDS, Scatterv, 9, COLLECTIVE, .root = 8, .comm = 9, .flow = FLOW_FROM_ROOT,        \
              .buffers = AS_IN_SCATTERV)                                                           \
    AND_LARGE(WORDS, Allgather, 7, COLLECTIVE, .comm = 7, .needs_all = true,                       \
              .buffers = AS_IN_GATHER)                                                             \
    AND_LARGE(WORDS, Allgatherv, 8, COLLECTIVE, .comm = 8, .buffers = AS_IN_GATHERV)               \
    AND_LARGE(WORDS, Alltoall, 7, COLLECTIVE, .comm = 7, .needs_all = true,                        \
              .buffers = AS_IN_ALLTOALL)                                                           \
    AND_LARGE(WORDS, Alltoallv, 9, COLLECTIVE, .comm = 9, .buffers = AS_IN_ALLTOALLV)              \
    AND_LARGE(WORDS, Alltoallw, 9, COLLECTIVE, .comm = 9, .buffers = AS_IN_ALLTOALLW)              \
    AND_LARGE(WORDS, Reduce, 7, COLLECTIVE, .root = 6, .comm = 7, .flow = FLOW_TO_ROOT,            \
              .buffers = AS_IN_REDUCE)                                                             \
    AND_LARGE(WORDS, Allreduce, 6, COLLECTIVE, .comm = 6, .needs_all = true,                       \
              .buffers = AS_IN_REDUCE)                                                             \
    AND_LARGE(WORDS, Reduce_scatter, 6, COLLECTIVE, .comm = 6, .buffers = AS_IN_REDUCE_SCATTER)    \
    AND_LARGE(WORDS, Reduce_scatter_block, 6, COLLECTIVE, .comm = 6,                               \
              .buffers = AS_IN_REDUCE_BLOCKS)                                                      \
    AND_LARGE(WORDS, Scan, 6, COLLECTIVE, .comm = 6, .flow = FLOW_PREFIX, .buffers = AS_IN_REDUCE) \
    AND_LARGE(WORDS, Exscan, 6, COLLECTIVE, .comm = 6, .flow = FLOW_PREFIX,                        \
              .buffers = AS_IN_EXSCAN)                                                             \
    AND_LARGE(WORDS, Neighbor_allgather, 7, COLLECTIVE, .comm = 7, .flow = FLOW_NEIGHBOURS,        \
              .buffers = AS_IN_GATHER)                                                             \
    AND_LARGE(WORDS, Neighbor_allgatherv, 8, COLLECTIVE, .comm = 8, .flow = FLOW_NEIGHBOURS,       \
              .buffers = AS_IN_GATHERV)                                                            \
    AND_LARGE(WORDS, Neighbor_alltoall, 7, COLLECTIVE, .comm = 7, .flow = FLOW_NEIGHBOURS,         \
              .buffers = AS_IN_ALLTOALL)                                                           \
    AND_LARGE(WORDS, Neighbor_alltoallv, 9, COLLECTIVE, .comm = 9, .flow = FLOW_NEIGHBOURS,        \
              .buffers = AS_IN_ALLTOALLV)                                                          \
    AND_LARGE(WORDS, Neighbor_alltoallw, 9, COLLECTIVE, .comm = 9, .flow = FLOW_NEIGHBOURS,        \
              .buffers = AS_IN_ALLTOALLW)                                                          \
    WORDS(Ibarrier, 2, COLLECTIVE, .comm = 1, .request = 2, .needs_all = true)                     \
    AND_LARGE(WORDS, Ibcast, 6, COLLECTIVE, .root = 4, .comm = 5, .request = 6,                    \
              .flow = FLOW_FROM_ROOT, .buffers = AS_IN_BCAST)                                      \
    AND_LARGE(WORDS, Igather, 9, COLLECTIVE, .root = 7, .comm = 8, .request = 9,                   \
              .flow = FLOW_TO_ROOT, .buffers = AS_IN_GATHER)                                       \
    AND_LARGE(WORDS, Igatherv, 10, COLLECTIVE, .root = 8, .comm = 9, .request = 10,                \
              .flow = FLOW_TO_ROOT, .buffers = AS_IN_GATHERV)                                      \
    AND_LARGE(WORDS, Iscatter, 9, COLLECTIVE, .root = 7, .comm = 8, .request = 9,                  \
              .flow = FLOW_FROM_ROOT, .buffers = AS_IN_SCATTER)                                    \
    AND_LARGE(WORDS, Iscatterv, 10, COLLECTIVE, .root = 8, .comm = 9, .request = 10,               \
              .flow = FLOW_FROM_ROOT, .buffers = AS_IN_SCATTERV)                                   \
    AND_LARGE(WORDS, Iallgather, 8, COLLECTIVE, .comm = 7, .request = 8, .needs_all = true,        \
              .buffers = AS_IN_GATHER)                                                             \
    AND_LARGE(WORDS, Iallgatherv, 9, COLLECTIVE, .comm = 8, .request = 9,                          \
              .buffers = AS_IN_GATHERV)                                                            \
    AND_LARGE(WORDS, Ialltoall, 8, COLLECTIVE, .comm = 7, .request = 8, .needs_all = true,         \
              .buffers = AS_IN_ALLTOALL)                                                           \
    AND_LARGE(WORDS, Ialltoallv, 10, COLLECTIVE, .comm = 9, .request = 10,                         \
              .buffers = AS_IN_ALLTOALLV)                                                          \
    AND_LARGE(WORDS, Ialltoallw, 10, COLLECTIVE, .comm = 9, .request = 10,                         \
              .buffers = AS_IN_ALLTOALLW)                                                          \
    AND_LARGE(WORDS, Ireduce, 8, COLLECTIVE, .root = 6, .comm = 7, .request = 8,                   \
              .flow = FLOW_TO_ROOT, .buffers = AS_IN_REDUCE)                                       \
    AND_LARGE(WORDS, Iallreduce, 7, COLLECTIVE, .comm = 6, .request = 7, .needs_all = true,        \
              .buffers = AS_IN_REDUCE)                                                             \
    AND_LARGE(WORDS, Ireduce_scatter, 7, COLLECTIVE, .comm = 6, .request = 7,                      \
              .buffers = AS_IN_REDUCE_SCATTER)                                                     \
    AND_LARGE(WORDS, Ireduce_scatter_block, 7, COLLECTIVE, .comm = 6, .request = 7,                \
              .buffers = AS_IN_REDUCE_BLOCKS)                                                      \
    AND_LARGE(WORDS, Iscan, 7, COLLECTIVE, .comm = 6, .request = 7, .flow = FLOW_PREFIX,           \
              .buffers = AS_IN_REDUCE)                                                             \
    AND_LARGE(WORDS, Iexscan, 7, COLLECTIVE, .comm = 6, .request = 7, .flow = FLOW_PREFIX,         \
              .buffers = AS_IN_EXSCAN)                                                             \
    AND_LARGE(WORDS, Ineighbor_allgather, 8, COLLECTIVE, .comm = 7, .request = 8,                  \
              .flow = FLOW_NEIGHBOURS, .buffers = AS_IN_GATHER)                                    \
    AND_LARGE(WORDS, Ineighbor_allgatherv, 9, COLLECTIVE, .comm = 8, .request = 9,                 \
              .flow = FLOW_NEIGHBOURS, .buffers = AS_IN_GATHERV)                                   \
    AND_LARGE(WORDS, Ineighbor_alltoall, 8, COLLECTIVE, .comm = 7, .request = 8,                   \
              .flow = FLOW_NEIGHBOURS, .buffers = AS_IN_ALLTOALL)                                  \
    AND_LARGE(WORDS, Ineighbor_alltoallv, 10, COLLECTIVE, .comm = 9, .request = 10,                \
              .flow = FLOW_NEIGHBOURS, .buffers = AS_IN_ALLTOALLV)                                 \
    AND_LARGE(WORDS, Ineighbor_alltoallw, 10, COLLECTIVE, .comm = 9, .request = 10,                \
              .flow = FLOW_NEIGHBOURS, .buffers = AS_IN_ALLTOALLW)                                 \
    /* Communicators */                                                                            \
    WORDS(Comm_dup, 2, COLLECTIVE, .comm = 1, .new_comm = 2, .is_duplicate = true)                 \
    WORDS(Comm_dup_with_info, 3, COLLECTIVE, .comm = 1, .new_comm = 3, .is_duplicate = true)       \
    WORDS(Comm_create, 3, COLLECTIVE, .comm = 1, .new_comm = 3)                                    \
    WORDS(Comm_split, 4, COLLECTIVE, .comm = 1, .new_comm = 4, .needs_all = true)                  \
    WORDS(Comm_split_type, 5, COLLECTIVE, .comm = 1, .new_comm = 5)                                \
    WORDS(Cart_create, 6, COLLECTIVE, .comm = 1, .new_comm = 6)                                    \
    WORDS(Cart_sub, 3, COLLECTIVE, .comm = 1, .new_comm = 3)                                       \
    WORDS(Graph_create, 6, COLLECTIVE, .comm = 1, .new_comm = 6)                                   \
    WORDS(Dist_graph_create, 9, COLLECTIVE, .comm = 1, .new_comm = 9)                              \
    WORDS(Dist_graph_create_adjacent, 10, COLLECTIVE, .comm = 1, .new_comm = 10)                   \
    WORDS(Comm_idup, 3, COMMUNICATOR, .comm = 1, .new_comm = 2, .request = 3,                      \
          .is_duplicate = true)                                                                    \
    WORDS(Comm_create_group, 4, COMMUNICATOR, .comm = 1, .new_comm = 4)                            \
    WORDS(Intercomm_merge, 3, COMMUNICATOR, .comm = 1, .new_comm = 3)                              \
    WORDS(Comm_free, 1, COMM_FREE)                                                                 \
    WORDS(Comm_disconnect, 1, COMM_FREE)                                                           \
    /* Datatypes */                                                                                \
    AND_LARGE(WORDS, Type_contiguous, 3, OTHER)                                                    \
    AND_LARGE(WORDS, Type_vector, 5, OTHER)                                                        \
    AND_LARGE(WORDS, Type_create_hvector, 5, OTHER)                                                \
    AND_LARGE(WORDS, Type_indexed, 5, OTHER)                                                       \
    AND_LARGE(WORDS, Type_create_hindexed, 5, OTHER)                                               \
    AND_LARGE(WORDS, Type_create_indexed_block, 5, OTHER)                                          \
    AND_LARGE(WORDS, Type_create_hindexed_block, 5, OTHER)                                         \
    AND_LARGE(WORDS, Type_create_struct, 5, OTHER)                                                 \
    AND_LARGE(WORDS, Type_create_subarray, 7, OTHER)                                               \
    AND_LARGE(WORDS, Type_create_darray, 10, OTHER)                                                \
    AND_LARGE(WORDS, Type_create_resized, 4, OTHER)                                                \
    WORDS(Type_dup, 2, OTHER)                                                                      \
    WORDS(Type_create_f90_integer, 2, OTHER)                                                       \
    WORDS(Type_create_f90_real, 3, OTHER)                                                          \
    WORDS(Type_create_f90_complex, 3, OTHER)                                                       \
    TYPED(Type_commit, 1, OTHER)                                                                   \
    TYPED(Type_free, 1, OTHER)                                                                     \
    TYPED(Type_get_contents, 7, OTHER)                                                             \
    TYPED(Type_get_contents_c, 9, OTHER)                                                           \
    TYPED(File_get_view, 5, OTHER)                                                                 \
    /* The job, and others */                                                                      \
    TYPED(Init, 2, OTHER)                                                                          \
    TYPED(Init_thread, 4, OTHER)                                                                   \
    TYPED(Session_init, 3, OTHER)                                                                  \
    TYPED(Comm_spawn, 8, OTHER)                                                                    \
    TYPED(Comm_spawn_multiple, 9, OTHER)                                                           \
    TYPED(Finalize, 0, OTHER)                                                                      \
    TYPED(Abort, 2, ABORT)                                                                         \
    TYPED(Group_free, 1, OTHER)                                                                    \
    TYPED(Alloc_mem, 3, OTHER)                                                                     \
    TYPED(Free_mem, 1, OTHER)                                                                      \
    TYPED(Comm_create_errhandler, 2, OTHER)
/* clang-format on */

#define AND_LARGE(KIND, name, ...)                                                                 \
    KIND(name, __VA_ARGS__) KIND(name##_c, __VA_ARGS__, .is_large = true)
#define ALL_CALLS(X) CALL_TABLE(X, X, X)
#define SKIP_ROW(...)

/* What a finding may name besides MPI's calls: a release of memory, or the program's own access. */
#define OTHER_EVENTS(X)                                                                            \
    X(free, )                                                                                      \
    X(realloc, )                                                                                   \
    X(reallocarray, )                                                                              \
    X(munmap, ) X(mremap, ) X(shmdt, ) X(delete, ) X(load, ) X(store, ) X(load_or_store, )

#define CALL_ENUMERATOR(name, ...) CALL_##name,
enum call { ALL_CALLS(CALL_ENUMERATOR) CALL_COUNT, OTHER_EVENTS(CALL_ENUMERATOR) };

/* Observers see the calls of every category but the first. */
enum call_category {
    CATEGORY_OTHER,
    CATEGORY_CREATION,
    CATEGORY_WINDOW_FREE,
    CATEGORY_ATTACHMENT,
    CATEGORY_OPERATION,
    CATEGORY_ACTIVE, /* fence, post, start, complete, wait and test */
    CATEGORY_LOCK,
    CATEGORY_UNLOCK,
    CATEGORY_FLUSH,
    CATEGORY_SYNC,
    CATEGORY_MESSAGE,      /* a send, a receive, or both */
    CATEGORY_MESSAGE_INIT, /* makes a persistent request for one */
    CATEGORY_PROBE,
    CATEGORY_MATCHED_RECEIVE,
    CATEGORY_START,
    CATEGORY_CANCEL,
    CATEGORY_REQUEST_FREE,
    CATEGORY_COMPLETION,
    CATEGORY_COLLECTIVE,
    CATEGORY_COMMUNICATOR, /* makes one, and is not taken to synchronise its parent */
    CATEGORY_COMM_FREE,
    CATEGORY_ABORT,
};

/* Whose data a rank gets in a collective call. With FLOW_PREFIX, that of the lower ranks. */
enum data_flow { FLOW_AMONG_ALL, FLOW_FROM_ROOT, FLOW_TO_ROOT, FLOW_PREFIX, FLOW_NEIGHBOURS };

/* The collective call whose first arguments describe the buffers in the same way. */
enum collective_buffers {
    HAS_NO_BUFFERS,
    AS_IN_BCAST,
    AS_IN_GATHER,
    AS_IN_GATHERV,
    AS_IN_SCATTER,
    AS_IN_SCATTERV,
    AS_IN_ALLTOALL,
    AS_IN_ALLTOALLV,
    AS_IN_ALLTOALLW,
    AS_IN_REDUCE, /* From here on, both buffers have one count and type. */
    AS_IN_EXSCAN,
    AS_IN_REDUCE_SCATTER,
    AS_IN_REDUCE_BLOCKS,
};

enum { MOST_ARGUMENTS = 13 };

struct call_info {
    uint8_t arity;
    uint8_t category;
    bool is_large;       /* the row above is the same call with a small count */
    bool is_local;       /* a flush that completes operations at the origin only */
    bool is_synchronous; /* a send that completes only once its receive has begun */
    bool is_buffered;    /* a send that never waits for its receive */
    bool is_wait;        /* a completion call that blocks */
    bool needs_all;      /* a collective whose result on each rank depends on every other's call */
    bool is_duplicate;   /* the new communicator has its parent's members */
    uint8_t flow;        /* an enum data_flow */
    uint8_t buffers;     /* an enum collective_buffers */

    /* The roles: each is the place of an argument, from 1, or 0 if the call has none such. */
    uint8_t window, comm, request, flag;
    uint8_t base, size, unit, info, allocated;
    uint8_t group, assertion, lock_type;
    /* An operation's target is followed by its displacement. A count and a type follow that and
     * each buffer, unless the operation is on one element of `type`. */
    uint8_t target, origin, result, compare, type, op;
    /* A tag follows a message's target, and its source. */
    uint8_t source, message, status, root, new_comm;
    /* `request` is one that the call makes. Those that it takes are an array of `count` (or one)
     * `requests`, or a `handle` by value. `indices` tells which `index_count` (or one) are done. */
    uint8_t requests, count, handle, indices, index_count;
};

/* The table is in the header, so that the compiler can fold a wrapper's look-ups. */
#define CALL_INFO(name, arity, ...) {arity, .category = CATEGORY_##__VA_ARGS__},
static const struct call_info call_table[CALL_COUNT] = {ALL_CALLS(CALL_INFO)};

/* "MPI_Put". */
const char *call_name(enum call call);
/* "PMPI_Put". */
const char *call_profiling_name(enum call call);

/* MPI_Put for MPI_Put_c. */
enum call call_without_large_count(enum call call);

enum call_category call_category_of(enum call call);

static inline bool call_is_access(enum call call) {
    return call >= CALL_load;
}
