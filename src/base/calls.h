/* The table of intercepted calls, as X(name without MPI_, number of arguments). */
#pragma once

/* Each has a wrap_NAME in src/wrappers. */
#define WRAPPED_CALLS(X)                                                                           \
    X(Init, 2)                                                                                     \
    X(Init_thread, 4)                                                                              \
    X(Finalize, 0)                                                                                 \
    X(Abort, 2)                                                                                    \
    X(Group_free, 1)                                                                               \
    WITH_LARGE_COUNT(X, Win_create, 6)                                                             \
    WITH_LARGE_COUNT(X, Win_allocate, 6)                                                           \
    WITH_LARGE_COUNT(X, Win_allocate_shared, 6)                                                    \
    X(Win_create_dynamic, 3)                                                                       \
    X(Win_free, 1)                                                                                 \
    WITH_LARGE_COUNT(X, Win_shared_query, 5)                                                       \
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
    X(Win_sync, 1)                                                                                 \
    X(Win_get_attr, 4)                                                                             \
    X(Win_get_info, 2)                                                                             \
    X(Win_set_name, 2)                                                                             \
    X(Win_set_errhandler, 2)                                                                       \
    X(Win_get_errhandler, 2)

/* No rule or fixup needs these: they go straight on. */
#define FORWARDED_CALLS(X)                                                                         \
    X(Win_attach, 3)                                                                               \
    X(Win_detach, 2)                                                                               \
    X(Win_get_group, 2)                                                                            \
    X(Win_set_info, 2)                                                                             \
    X(Win_set_attr, 3)                                                                             \
    X(Win_delete_attr, 2)                                                                          \
    X(Win_get_name, 3)                                                                             \
    X(Win_call_errhandler, 2)                                                                      \
    X(Win_create_errhandler, 2)                                                                    \
    X(Win_create_keyval, 4)                                                                        \
    X(Win_free_keyval, 1)

/* Macros in some libraries and absent from others, so the back end never calls them. */
#define CONVERSION_CALLS(X) X(Win_c2f, 1) X(Win_f2c, 1) X(Win_toint, 1) X(Win_fromint, 1)

#define WITH_LARGE_COUNT(X, name, arity) X(name, arity) X(name##_c, arity)

#define ALL_CALLS(X) WRAPPED_CALLS(X) FORWARDED_CALLS(X) CONVERSION_CALLS(X)

#define CALL_ENUMERATOR(name, arity) CALL_##name,
enum call { ALL_CALLS(CALL_ENUMERATOR) CALL_COUNT };
#undef CALL_ENUMERATOR

/* "MPI_Put". */
const char *call_name(enum call call);

/* "PMPI_Put". */
const char *call_profiling_name(enum call call);
