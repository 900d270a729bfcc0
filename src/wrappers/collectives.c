/* Collective calls, and the making of communicators. We only count them, and note who waits. */
#include "checker/matching/matching.h"
#include "state/activity.h"
#include "state/comm_naming.h"
#include "state/open_requests.h"
#include "state/requests.h"
#include "util/words.h"
#include "wrappers/wrappers.h"

#define PASS_ON(name, arity) (int)PASS_TO(next_layer.name, arity)
#define ARRAY(arity) ((word[]){REPEAT_##arity(ARGUMENT)})

/* A handle may be narrower than the word that it came in. */
INLINE struct comm *comm_in(word argument) {
    return comm_recall((uintptr_t)(MPI_Comm)argument);
}

#define BLOCKING(name, arity)                                                                      \
    word wrap_##name(PARAMETERS(arity)) {                                                          \
        before_waiting_for_others();                                                               \
        struct activity *activity =                                                                \
            enter_collective(comm_in(ARRAY(arity)[(arity)-1]), CALL_##name);                       \
        return (word)activity_leave(activity, PASS_ON(name, arity));                               \
    }
BLOCKING_COLLECTIVES(BLOCKING)

INLINE void begun(const MPI_Request *request, const struct wait_dependency *dependency) {
    request_note((uintptr_t)*request, dependency);
    open_requests_note_other((uintptr_t)*request, request);
}

#define NONBLOCKING(name, arity)                                                                   \
    word wrap_##name(PARAMETERS(arity)) {                                                          \
        struct wait_dependency dependency =                                                        \
            count_collective(comm_in(ARRAY(arity)[(arity)-2]), CALL_##name);                       \
        int error = PASS_ON(name, arity);                                                          \
        if (LIKELY(error == MPI_SUCCESS))                                                          \
            begun((const MPI_Request *)ARRAY(arity)[(arity)-1], &dependency);                      \
        return (word)error;                                                                        \
    }
NONBLOCKING_COLLECTIVES(NONBLOCKING)

static void name_outcome(struct comm *parent, enum call call, uint64_t number, MPI_Comm child) {
    bool is_copy = call == CALL_Comm_dup || call == CALL_Comm_dup_with_info;
    if (parent)
        name_child(child, hash_mix(parent->id, number), is_copy ? parent : NULL);
}

/* Each takes the parent first and gives the child last. Whether the child gets a name must not
 * depend on what only some members know. */
#define CONSTRUCTOR(name, arity)                                                                   \
    word wrap_##name(PARAMETERS(arity)) {                                                          \
        struct comm *parent = handle_map_find(&known_comms, (uintptr_t)(MPI_Comm)argument1);       \
        uint64_t number = parent ? ++parent->children : 0;                                         \
        struct activity *activity = enter_collective(comm_in(argument1), CALL_##name);             \
        int error = activity_leave(activity, PASS_ON(name, arity));                                \
        if (error == MPI_SUCCESS)                                                                  \
            name_outcome(parent, CALL_##name, number, *(MPI_Comm *)ARRAY(arity)[(arity)-1]);       \
        return (word)error;                                                                        \
    }
COMM_CONSTRUCTORS(CONSTRUCTOR)

int wrap_Comm_create_group(MPI_Comm parent, MPI_Group group, int tag, MPI_Comm *child) {
    int error = next_layer.Comm_create_group(parent, group, tag, child);
    if (error == MPI_SUCCESS)
        name_by_agreement(*child);
    return error;
}

int wrap_Intercomm_merge(MPI_Comm parent, int high, MPI_Comm *child) {
    int error = next_layer.Intercomm_merge(parent, high, child);
    if (error == MPI_SUCCESS)
        name_by_agreement(*child);
    return error;
}

int wrap_Comm_idup(MPI_Comm handle, MPI_Comm *child, MPI_Request *request) {
    struct comm *parent = handle_map_find(&known_comms, (uintptr_t)handle);
    uint64_t number = parent ? ++parent->children : 0;
    struct wait_dependency dependency =
        count_collective(comm_recall((uintptr_t)handle), CALL_Comm_idup);
    int error = next_layer.Comm_idup(handle, child, request);
    if (error == MPI_SUCCESS) {
        begun(request, &dependency);
        name_outcome(parent, CALL_Comm_dup, number, *child);
    }
    return error;
}

/* It stays known meanwhile: attribute callbacks may use it. */
static int free_comm(__typeof__(PMPI_Comm_free) *release, MPI_Comm *handle) {
    uintptr_t key = handle ? (uintptr_t)*handle : 0;
    struct comm *comm = handle_map_find(&known_comms, key);
    int error = release(handle);
    if (comm && error == MPI_SUCCESS)
        comm_remove(key, comm);
    return error;
}

int wrap_Comm_free(MPI_Comm *comm) {
    return free_comm(next_layer.Comm_free, comm);
}

int wrap_Comm_disconnect(MPI_Comm *comm) {
    return free_comm(next_layer.Comm_disconnect, comm);
}
