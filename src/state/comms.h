/* The program's communicators, under ids that are the same on all their members. */
#pragma once

#include "mpi/rank_map.h"
#include "state/activity.h"
#include "util/handle_map.h"

struct comm {
    uint64_t id;
    struct rank_map rank_map;
    int rank;
    bool counts_messages;     /* false if some may have been sent before we knew it */
    _Atomic uint64_t entered; /* collective calls, which MPI lets only one thread make at a time */
    uint64_t children;
    uint64_t windows;
};

INTERNAL struct handle_map known_comms;

struct comm *comm_search(uintptr_t handle);

/* NULL for one that we do not follow, such as an intercommunicator. It takes a lock only in a
 * program that has had thousands at once. */
INLINE struct comm *comm_recall(uintptr_t handle) {
    struct comm *comm = handle_map_peek(&known_comms, handle);
    return LIKELY(comm) ? comm : comm_search(handle);
}

/* `comm` may be NULL. */
INLINE struct wait_dependency count_collective(struct comm *comm, enum call call) {
    if (UNLIKELY(!comm))
        return (struct wait_dependency){.call = (uint16_t)call};
    uint64_t number = load_relaxed(comm->entered) + 1;
    store_relaxed(comm->entered, number);
    return (struct wait_dependency){
        .kind = DEPENDENCY_COLLECTIVE, .subject = comm->id, .mark = number, .call = (uint16_t)call};
}

INLINE struct activity *enter_collective(struct comm *comm, enum call call) {
    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0], count_collective(comm, call));
    activity->collectives++;
    return enter_call(IN_DEPENDENCIES, call, 0, 1);
}

/* Takes over the roster. NULL if there is no memory. */
struct comm *comm_add(uintptr_t handle, uint64_t id, struct rank_map rank_map, int rank);

void comm_remove(uintptr_t handle, struct comm *comm);

/* Also the last few that were freed, with no members: others may still be waiting on them. */
void comms_visit(void (*visit)(void *comm, void *context), void *context);
