/* Turns the envelope of a send or a receive into an errand, and counts it. */
#pragma once

#include "mpi/library.h"
#include "state/comms.h"
#include "state/traffic.h"
#include "state/wait_dependency.h"

/* DEPENDENCY_UNSEEN for MPI_PROC_NULL, a bad rank, or a communicator that we do not follow. */
INLINE struct wait_dependency dependency_for(enum dependency_kind kind, enum call call, int rank,
                                             int tag, MPI_Comm handle) {
    const struct comm *comm = comm_recall((uintptr_t)handle);
    struct wait_dependency dependency = {.call = (uint16_t)call};
    bool from_any = kind == DEPENDENCY_RECEIVE && rank == MPI_ANY_SOURCE;
    if (UNLIKELY(!comm || !comm->counts_messages ||
                 ((unsigned)rank >= (unsigned)comm->rank_map.count && !from_any)))
        return dependency;
    dependency.subject = comm->id;
    dependency.peer = from_any ? ANY_PEER : rank_map_at(&comm->rank_map, rank);
    dependency.tag = tag == MPI_ANY_TAG ? ANY_TAG : tag;
    dependency.kind = (uint16_t)kind;
    if (kind == DEPENDENCY_RECEIVE && (from_any || tag == MPI_ANY_TAG))
        dependency.kind = DEPENDENCY_WILDCARD;
    return dependency;
}

/* Gives it its mark. A wildcard can be counted only once its message is known. */
INLINE struct wait_dependency counted(struct wait_dependency dependency) {
    if (dependency.kind == DEPENDENCY_WILDCARD)
        dependency.mark = load_relaxed(traffic.receives);
    else if (LIKELY(dependency.kind != DEPENDENCY_UNSEEN))
        dependency.mark = traffic_count(dependency.kind == DEPENDENCY_RECEIVE ? INCOMING : OUTGOING,
                                        dependency.subject, dependency.peer, dependency.tag);
    return dependency;
}

INLINE struct wait_dependency counted_for_later(struct wait_dependency dependency) {
    if (dependency.kind == DEPENDENCY_WILDCARD)
        traffic_add_loose(1);
    return counted(dependency);
}

/* After a failure or a cancel, what was counted may never have been. */
static inline void doubt(const struct wait_dependency *dependency) {
    if (dependency->kind >= DEPENDENCY_SEND && dependency->kind <= DEPENDENCY_RECEIVE)
        traffic_doubt(dependency->peer);
}

/* Keeps what MPI_Start must count each time. Returns `error`. */
int remember_persistent(int error, const MPI_Request *request, struct wait_dependency dependency);
