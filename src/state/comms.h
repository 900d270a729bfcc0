/* The program's communicators, under ids that are the same on all their members. */
#pragma once

#include "common/calls.h"
#include "mpi/rank_map.h"
#include "state/wait_dependency.h"
#include "util/handle_map.h"

/* The one record of a communicator. */
struct comm {
    uint64_t id;
    struct rank_map rank_map; /* of an intercommunicator, its remote group */
    int rank;
    bool counts_messages; /* false if some may have been sent before we knew it */
    /* Such a communicator has no id, and so a record only if the race detector has made one. */
    bool is_inter;
    bool is_foreign;          /* some member is in another job, or may be in a session */
    _Atomic uint64_t entered; /* collective calls, which MPI lets only one thread make at a time */
    /* How many were made from it, for their ids. */
    uint64_t children;
    uint64_t windows;
};

/* The communicators that have an id. */
INTERNAL struct handle_map known_comms;

struct comm *comm_search(uintptr_t handle);

/* NULL for a communicator without an id. Takes a lock only in a program that has had thousands at
 * once. */
INLINE struct comm *comm_recall(uintptr_t handle) {
    struct comm *comm = handle_map_peek(&known_comms, handle);
    return LIKELY(comm) ? comm : comm_search(handle);
}

/* Counts a collective call, and returns what it waits for. `comm` may be NULL. */
INLINE struct wait_dependency count_collective(struct comm *comm, enum call call) {
    if (UNLIKELY(!comm))
        return (struct wait_dependency){.call = (uint16_t)call};
    uint64_t number = load_relaxed(comm->entered) + 1;
    store_relaxed(comm->entered, number);
    return (struct wait_dependency){
        .kind = DEPENDENCY_COLLECTIVE, .subject = comm->id, .mark = number, .call = (uint16_t)call};
}

/* Takes over the rank map. NULL if there is no memory, for which the job must end. */
struct comm *comm_add(uintptr_t handle, uint64_t id, struct rank_map rank_map, int rank);

void comm_remove(uintptr_t handle, struct comm *comm);

/* Visits the last few freed ones too, which have no members: other ranks may still wait on them. */
void comms_visit(void (*visit)(void *comm, void *context), void *context);
