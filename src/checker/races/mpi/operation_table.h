/* The RMA operations, as OPERATION(name, tail, head, pass, fields) for the includer to define.
 * `head` and `pass` are the parameters and arguments before the window, and `fields` makes a struct
 * operation of them. */
#pragma once

#define SPREAD(...) __VA_ARGS__

/* The two values of `tail`. */
#define REQUEST_PARAMETER , MPI_Request *request
#define REQUEST_ARGUMENT , request
#define REQUEST_POINTER request
#define REQUEST_GIVEN true
#define NO_REQUEST_PARAMETER
#define NO_REQUEST_ARGUMENT
#define NO_REQUEST_POINTER NULL
#define NO_REQUEST_GIVEN false

#define WITH_AND_WITHOUT_REQUEST(name, request_name, head, pass, fields)                           \
    OPERATION(name, NO_REQUEST, head, pass, fields)                                                \
    OPERATION(request_name, REQUEST, head, pass, fields)

#define ORIGIN_SIDE(count) const void *origin, count origin_count, MPI_Datatype origin_type
#define RESULT_SIDE(count) void *result, count result_count, MPI_Datatype result_type
#define TARGET_SIDE(count)                                                                         \
    int target, MPI_Aint displacement, count target_count, MPI_Datatype target_type
#define PASS_ORIGIN origin, origin_count, origin_type
#define PASS_RESULT result, result_count, result_type
#define PASS_TARGET target, displacement, target_count, target_type
#define ORIGIN_FIELD .origin = {(void *)origin, origin_count, origin_type}
#define RESULT_FIELD .result = {PASS_RESULT}
#define TARGET_FIELDS .target = PASS_TARGET
#define ONE_ELEMENT_FIELDS                                                                         \
    .origin = {(void *)origin, 1, type}, .result = {result, 1, type}, .target = target,            \
    displacement, 1, type

#define COUNTED_OPERATIONS(c, count)                                                               \
    WITH_AND_WITHOUT_REQUEST(Put##c, Rput##c, (ORIGIN_SIDE(count), TARGET_SIDE(count)),            \
                             (PASS_ORIGIN, PASS_TARGET),                                           \
                             (.kind = PUT, ORIGIN_FIELD, TARGET_FIELDS))                           \
    WITH_AND_WITHOUT_REQUEST(Get##c, Rget##c, (RESULT_SIDE(count), TARGET_SIDE(count)),            \
                             (PASS_RESULT, PASS_TARGET),                                           \
                             (.kind = GET, RESULT_FIELD, TARGET_FIELDS))                           \
    WITH_AND_WITHOUT_REQUEST(Accumulate##c, Raccumulate##c,                                        \
                             (ORIGIN_SIDE(count), TARGET_SIDE(count), MPI_Op op),                  \
                             (PASS_ORIGIN, PASS_TARGET, op),                                       \
                             (.kind = ACCUMULATE, ORIGIN_FIELD, .op = op, TARGET_FIELDS))          \
    WITH_AND_WITHOUT_REQUEST(                                                                      \
        Get_accumulate##c, Rget_accumulate##c,                                                     \
        (ORIGIN_SIDE(count), RESULT_SIDE(count), TARGET_SIDE(count), MPI_Op op),                   \
        (PASS_ORIGIN, PASS_RESULT, PASS_TARGET, op),                                               \
        (.kind = GET_ACCUMULATE, ORIGIN_FIELD, RESULT_FIELD, .op = op, TARGET_FIELDS))

#define ALL_OPERATIONS                                                                             \
    COUNTED_OPERATIONS(, int)                                                                      \
    COUNTED_OPERATIONS(_c, MPI_Count)                                                              \
    OPERATION(Fetch_and_op, NO_REQUEST,                                                            \
              (const void *origin, void *result, MPI_Datatype type, int target,                    \
               MPI_Aint displacement, MPI_Op op),                                                  \
              (origin, result, type, target, displacement, op),                                    \
              (.kind = GET_ACCUMULATE, .op = op, .is_fetch_and_op = true, ONE_ELEMENT_FIELDS))     \
    OPERATION(Compare_and_swap, NO_REQUEST,                                                        \
              (const void *origin, const void *compare, void *result, MPI_Datatype type,           \
               int target, MPI_Aint displacement),                                                 \
              (origin, compare, result, type, target, displacement),                               \
              (.kind = COMPARE_AND_SWAP, .compare = compare, ONE_ELEMENT_FIELDS))
