/* Turns the envelope of a send or a receive into an errand, and counts it. */
#pragma once

#include "mpi/library.h"
#include "state/comms.h"
#include "state/traffic.h"
#include "state/wait_dependency.h"

/* ERRAND_UNSEEN for MPI_PROC_NULL, a bad rank, or a communicator that we do not follow. */
INLINE struct errand errand_for(enum errand_kind kind, enum call call, int rank, int tag,
                                MPI_Comm handle) {
    const struct comm *comm = comm_recall((uintptr_t)handle);
    struct errand errand = {.call = (uint16_t)call};
    bool from_any = kind == ERRAND_RECEIVE && rank == MPI_ANY_SOURCE;
    if (UNLIKELY(!comm || !comm->counts_messages ||
                 ((unsigned)rank >= (unsigned)comm->roster.count && !from_any)))
        return errand;
    errand.subject = comm->id;
    errand.peer = from_any ? ANY_PEER : roster_at(&comm->roster, rank);
    errand.tag = tag == MPI_ANY_TAG ? ANY_TAG : tag;
    errand.kind = (uint16_t)kind;
    if (kind == ERRAND_RECEIVE && (from_any || tag == MPI_ANY_TAG))
        errand.kind = ERRAND_WILDCARD;
    return errand;
}

/* Gives it its mark. A wildcard can be counted only once its message is known. */
INLINE struct errand counted(struct errand errand) {
    if (errand.kind == ERRAND_WILDCARD)
        errand.mark = PEEK(traffic.receives);
    else if (LIKELY(errand.kind != ERRAND_UNSEEN))
        errand.mark = traffic_count(errand.kind == ERRAND_RECEIVE ? INCOMING : OUTGOING,
                                    errand.subject, errand.peer, errand.tag);
    return errand;
}

INLINE struct errand counted_for_later(struct errand errand) {
    if (errand.kind == ERRAND_WILDCARD)
        traffic_add_loose(1);
    return counted(errand);
}

/* After a failure or a cancel, what was counted may never have been. */
static inline void doubt(const struct errand *errand) {
    if (errand->kind >= ERRAND_SEND && errand->kind <= ERRAND_RECEIVE)
        traffic_doubt(errand->peer);
}

/* Keeps what MPI_Start must count each time. Returns `error`. */
int remember_persistent(int error, const MPI_Request *request, struct errand errand);
