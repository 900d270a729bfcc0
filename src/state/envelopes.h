/* Reads the envelope of a send or a receive, turns it into a wait dependency, and counts it. */
#pragma once

#include "state/call_context.h"
#include "state/comms.h"
#include "state/traffic.h"

struct envelope {
    MPI_Comm comm;
    int rank;
    int tag;
};

/* `place` is a role: that of a rank, which its tag follows. */
INLINE struct envelope envelope_at(const struct call_context *call, int place) {
    return (struct envelope){ARGUMENT_OF(call, MPI_Comm, comm), (int)call->arguments[place - 1],
                             (int)call->arguments[place]};
}

INLINE struct envelope send_envelope(const struct call_context *call) {
    return envelope_at(call, INFO_OF(call)->target);
}

INLINE struct envelope receive_envelope(const struct call_context *call) {
    return envelope_at(call, INFO_OF(call)->source);
}

INLINE struct envelope probed_envelope(const struct call_context *call, const MPI_Status *status) {
    return (struct envelope){ARGUMENT_OF(call, MPI_Comm, comm), status->MPI_SOURCE,
                             status->MPI_TAG};
}

/* Open MPI makes MPI_Sendrecv_replace of a PMPI_Sendrecv, which must not count again; and likewise
 * their nonblocking forms. */
INLINE bool is_librarys_own(const struct call_context *call) {
    const enum call inner = call->id - INFO_OF(call)->is_large;
    if (inner != CALL_Sendrecv && inner != CALL_Isendrecv)
        return false;
    union current outer = activity_current(own_activity());
    return UNLIKELY(outer.wait_kind != IDLE) &&
           call_without_large_count(outer.call) ==
               (inner == CALL_Sendrecv ? CALL_Sendrecv_replace : CALL_Isendrecv_replace);
}

/* DEPENDENCY_UNSEEN for MPI_PROC_NULL, a bad rank, or a communicator that has no id. */
INLINE struct wait_dependency dependency_for(enum dependency_kind kind, enum call call,
                                             struct envelope envelope) {
    const struct comm *comm = comm_recall((uintptr_t)envelope.comm);
    struct wait_dependency dependency = {.call = (uint16_t)call};
    if (UNLIKELY(!comm || !comm->counts_messages))
        return dependency;
    const bool is_member = LIKELY((unsigned)envelope.rank < (unsigned)comm->rank_map.count);
    if (!is_member && (kind != DEPENDENCY_RECEIVE || envelope.rank != MPI_ANY_SOURCE))
        return dependency;
    dependency.subject = comm->id;
    dependency.peer = is_member ? rank_map_at(&comm->rank_map, envelope.rank) : ANY_PEER;
    dependency.tag = envelope.tag == MPI_ANY_TAG ? ANY_TAG : envelope.tag;
    dependency.kind = (uint16_t)kind;
    if (kind == DEPENDENCY_RECEIVE && UNLIKELY(!is_member || envelope.tag == MPI_ANY_TAG))
        dependency.kind = DEPENDENCY_WILDCARD;
    return dependency;
}

/* Counts a message, and fills in its mark. A wildcard is counted once its status is known. */
INLINE struct wait_dependency counted(struct wait_dependency dependency) {
    if (dependency.kind == DEPENDENCY_WILDCARD)
        dependency.mark = load_relaxed(traffic.receives);
    else if (LIKELY(dependency.kind != DEPENDENCY_UNSEEN))
        dependency.mark = traffic_count(dependency.kind == DEPENDENCY_RECEIVE ? INCOMING : OUTGOING,
                                        dependency.subject, dependency.peer, dependency.tag);
    return dependency;
}

/* As `counted`, for a request: a wildcard stays uncounted beyond this call. */
INLINE struct wait_dependency counted_for_later(struct wait_dependency dependency) {
    if (dependency.kind == DEPENDENCY_WILDCARD)
        traffic_add_uncounted(1);
    return counted(dependency);
}

/* After a failure or a cancel, a message that was counted may never have existed. */
INLINE void doubt(struct wait_dependency dependency) {
    if (dependency.kind >= DEPENDENCY_SEND && dependency.kind <= DEPENDENCY_RECEIVE)
        flow_of(dependency.peer)->doubted = true;
}
