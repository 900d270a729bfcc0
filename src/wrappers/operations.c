/* Put, get and the accumulates. A routine one ends in a jump to the library, with no frame. */
#include "checker/access.h"
#include "wrappers/wrappers.h"

#define SPREAD(...) __VA_ARGS__

/* Every operation has parameters called target, displacement and win. */
#define OPERATION(name, with_request, parameters, arguments)                                       \
    static NOINLINE int examine_##name parameters {                                                \
        struct guarded *window = find_window(win);                                                 \
        if (!window)                                                                               \
            return onward.name arguments;                                                          \
        struct callsite call = CALLSITE(CALL_##name);                                              \
        bool in_epoch = check_operation(&window->model, call, target_of(target), with_request);    \
        if (window->shared)                                                                        \
            displacement = shared_library_displacement(window->shared, target, displacement);      \
        int error = onward.name arguments;                                                         \
        if (in_epoch && error == MPI_SUCCESS)                                                      \
            window_record_operation(&window->model, call);                                         \
        return error;                                                                              \
    }                                                                                              \
    int wrap_##name parameters {                                                                   \
        struct guarded *window = peek_window(win);                                                 \
        if (LIKELY(window && !window->shared &&                                                    \
                   operation_is_routine(&window->model, target, with_request)))                    \
            return onward.name arguments;                                                          \
        return examine_##name arguments;                                                           \
    }

#define WITH_AND_WITHOUT_REQUEST(name, request_name, parameters, arguments)                        \
    OPERATION(name, false, parameters, arguments)                                                  \
    OPERATION(request_name, true, (SPREAD parameters, MPI_Request * request),                      \
              (SPREAD arguments, request))

#define BUFFER(pointer, name, count_type)                                                          \
    pointer name, count_type name##_count, MPI_Datatype name##_type
#define TARGET(count_type)                                                                         \
    int target, MPI_Aint displacement, count_type target_count, MPI_Datatype target_type
#define PASS_BUFFER(name) name, name##_count, name##_type
#define PASS_TARGET target, displacement, target_count, target_type

#define COUNTED_OPERATIONS(c, count_type)                                                          \
    WITH_AND_WITHOUT_REQUEST(                                                                      \
        Put##c, Rput##c,                                                                           \
        (BUFFER(const void *, origin, count_type), TARGET(count_type), MPI_Win win),               \
        (PASS_BUFFER(origin), PASS_TARGET, win))                                                   \
    WITH_AND_WITHOUT_REQUEST(                                                                      \
        Get##c, Rget##c, (BUFFER(void *, result, count_type), TARGET(count_type), MPI_Win win),    \
        (PASS_BUFFER(result), PASS_TARGET, win))                                                   \
    WITH_AND_WITHOUT_REQUEST(                                                                      \
        Accumulate##c, Raccumulate##c,                                                             \
        (BUFFER(const void *, origin, count_type), TARGET(count_type), MPI_Op op, MPI_Win win),    \
        (PASS_BUFFER(origin), PASS_TARGET, op, win))                                               \
    WITH_AND_WITHOUT_REQUEST(Get_accumulate##c, Rget_accumulate##c,                                \
                             (BUFFER(const void *, origin, count_type),                            \
                              BUFFER(void *, result, count_type), TARGET(count_type), MPI_Op op,   \
                              MPI_Win win),                                                        \
                             (PASS_BUFFER(origin), PASS_BUFFER(result), PASS_TARGET, op, win))

COUNTED_OPERATIONS(, int)
COUNTED_OPERATIONS(_c, MPI_Count)

OPERATION(Fetch_and_op, false,
          (const void *origin, void *result, MPI_Datatype type, int target, MPI_Aint displacement,
           MPI_Op op, MPI_Win win),
          (origin, result, type, target, displacement, op, win))

OPERATION(Compare_and_swap, false,
          (const void *origin, const void *compare, void *result, MPI_Datatype type, int target,
           MPI_Aint displacement, MPI_Win win),
          (origin, compare, result, type, target, displacement, win))
