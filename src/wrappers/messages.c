/* Sends, receives and probes. Every form has to be counted, or a message could seem never sent. */
#include "checker/matching/matching.h"
#include "state/envelopes.h"
#include "state/request_arguments.h"
#include "wrappers/wrappers.h"

/* What the call's send needs of its target, and its receive of its source, if it has that half. */
INLINE struct wait_dependency outgoing(const struct call_context *call) {
    if (!HAS_ROLE(call, target))
        return (struct wait_dependency){0};
    return dependency_for(INFO_OF(call)->is_synchronous ? DEPENDENCY_SYNCHRONOUS : DEPENDENCY_SEND,
                          call->id, send_envelope(call));
}

INLINE struct wait_dependency incoming(const struct call_context *call) {
    if (!HAS_ROLE(call, source))
        return (struct wait_dependency){0};
    return dependency_for(DEPENDENCY_RECEIVE, call->id, receive_envelope(call));
}

/* A half with MPI_PROC_NULL is left out, so that the other can be followed by itself. */
INLINE struct activity *enter_transfer(const struct call_context *call, struct wait_dependency out,
                                       struct wait_dependency in) {
    const bool is_exchange = HAS_ROLE(call, target) && HAS_ROLE(call, source);
    bool receives =
        is_exchange ? receive_envelope(call).rank != MPI_PROC_NULL : HAS_ROLE(call, source);
    bool has_both = is_exchange && receives && send_envelope(call).rank != MPI_PROC_NULL;
    before_waiting_for_others();
    if (has_both)
        dependency_store(&own_activity()->dependencies[1], out);
    return enter_dependencies(caller_of(call), call->id, receives ? in : out, has_both ? 2 : 1);
}

INLINE int wait_in_transfer(const struct call_context *call, struct wait_dependency out,
                            struct wait_dependency in) {
    struct activity *activity = enter_transfer(call, out, in);
    int error = pass_on(call);
    if (UNLIKELY(error != MPI_SUCCESS)) {
        doubt(out);
        doubt(in);
    }
    return activity_leave(activity, error);
}

/* A blocking send, receive or both; or MPI_Mprobe, which takes the message as a receive would. */
INLINE int transfer(struct call_context *call) {
    if (is_librarys_own(call))
        return pass_on(call);
    const struct wait_dependency out = counted(outgoing(call));
    const struct wait_dependency in = counted(incoming(call));
    if (LIKELY(in.kind != DEPENDENCY_WILDCARD))
        return wait_in_transfer(call, out, in);

    /* A wildcard is counted by its status. Its communicator may have been freed by then. */
    struct rank_map senders =
        rank_map_copy(&comm_recall((uintptr_t)receive_envelope(call).comm)->rank_map);
    MPI_Status own_status;
    const MPI_Status *status = supply_status(call, &own_status);
    int error = wait_in_transfer(call, out, in);
    withdraw_status(call, &own_status);
    if (error == MPI_SUCCESS && (unsigned)status->MPI_SOURCE < (unsigned)senders.count)
        traffic_count(INCOMING, in.subject, rank_map_at(&senders, status->MPI_SOURCE),
                      status->MPI_TAG);
    else
        traffic_add_uncounted(1);
    rank_map_release(&senders);
    return error;
}

/* Known only for a wildcard MPI_Irecv whose communicator is evenly spaced. */
INLINE struct senders senders_of(const struct call_context *call, struct wait_dependency in) {
    const struct comm *comm = !HAS_ROLE(call, target) && in.kind == DEPENDENCY_WILDCARD
                                  ? comm_recall((uintptr_t)receive_envelope(call).comm)
                                  : NULL;
    return comm && !comm->rank_map.list
               ? (struct senders){comm->rank_map.first, comm->rank_map.stride}
               : (struct senders){0};
}

/* A nonblocking send, receive or both. */
INLINE int begin(struct call_context *call) {
    if (is_librarys_own(call))
        return pass_on(call);
    const struct wait_dependency out = counted(outgoing(call));
    const struct wait_dependency in = counted_for_later(incoming(call));
    struct activity *for_inner_call = call->id - INFO_OF(call)->is_large == CALL_Isendrecv_replace
                                          ? enter_waiting(call, IN_DEPENDENCIES, 0, 0)
                                          : NULL;
    int error = pass_on(call);
    if (for_inner_call)
        activity_leave(for_inner_call, error);
    if (LIKELY(error == MPI_SUCCESS)) {
        request_begun(name_of_new_request(call), HAS_ROLE(call, source) ? in : out,
                      senders_of(call, in));
    } else {
        doubt(out);
        doubt(in);
    }
    return error;
}

/* Makes a persistent request, whose message is counted at each start. */
static int prepare(struct call_context *call) {
    struct wait_dependency dependency = HAS_ROLE(call, source) ? incoming(call) : outgoing(call);
    if (dependency.kind == DEPENDENCY_UNSEEN)
        dependency = (struct wait_dependency){0};
    int error = pass_on(call);
    if (error == MPI_SUCCESS && !persistent_request_add(name_of_new_request(call), dependency))
        traffic.doubted = true;
    return error;
}

INLINE int probe(struct call_context *call) {
    struct wait_dependency in = incoming(call);
    in.mark = in.kind == DEPENDENCY_RECEIVE ? traffic_next_mark(in.subject, in.peer, in.tag)
                                            : load_relaxed(traffic.receives);
    struct activity *activity = enter_transfer(call, outgoing(call), in);
    return activity_leave(activity, pass_on(call));
}

INLINE int try_to_match(struct call_context *call) {
    MPI_Status own_status;
    const MPI_Status *status = supply_status(call, &own_status);
    int error = pass_on(call);
    withdraw_status(call, &own_status);
    if (error == MPI_SUCCESS && *ARGUMENT_OF(call, int *, flag))
        counted(dependency_for(DEPENDENCY_RECEIVE, call->id, probed_envelope(call, status)));
    return error;
}

HANDLER_FOR(transfer, Send)
HANDLER_FOR(transfer, Recv)
HANDLER_FOR(begin, Isend)
HANDLER_FOR(begin, Irecv)

/* clang-format off */
int wrap_Send(PARAMETERS(6)) { return HANDLE_OFTEN(transfer, Send, ARGUMENTS(6)); }
int wrap_Send_c(PARAMETERS(6)) { return HANDLE(transfer, Send_c, ARGUMENTS(6)); }
int wrap_Isend(PARAMETERS(7)) { return HANDLE_OFTEN(begin, Isend, ARGUMENTS(7)); }
int wrap_Isend_c(PARAMETERS(7)) { return HANDLE(begin, Isend_c, ARGUMENTS(7)); }
int wrap_Send_init(PARAMETERS(7)) { return HANDLE(prepare, Send_init, ARGUMENTS(7)); }
int wrap_Send_init_c(PARAMETERS(7)) { return HANDLE(prepare, Send_init_c, ARGUMENTS(7)); }
int wrap_Bsend(PARAMETERS(6)) { return HANDLE(transfer, Bsend, ARGUMENTS(6)); }
int wrap_Bsend_c(PARAMETERS(6)) { return HANDLE(transfer, Bsend_c, ARGUMENTS(6)); }
int wrap_Ibsend(PARAMETERS(7)) { return HANDLE(begin, Ibsend, ARGUMENTS(7)); }
int wrap_Ibsend_c(PARAMETERS(7)) { return HANDLE(begin, Ibsend_c, ARGUMENTS(7)); }
int wrap_Bsend_init(PARAMETERS(7)) { return HANDLE(prepare, Bsend_init, ARGUMENTS(7)); }
int wrap_Bsend_init_c(PARAMETERS(7)) { return HANDLE(prepare, Bsend_init_c, ARGUMENTS(7)); }
int wrap_Rsend(PARAMETERS(6)) { return HANDLE(transfer, Rsend, ARGUMENTS(6)); }
int wrap_Rsend_c(PARAMETERS(6)) { return HANDLE(transfer, Rsend_c, ARGUMENTS(6)); }
int wrap_Irsend(PARAMETERS(7)) { return HANDLE(begin, Irsend, ARGUMENTS(7)); }
int wrap_Irsend_c(PARAMETERS(7)) { return HANDLE(begin, Irsend_c, ARGUMENTS(7)); }
int wrap_Rsend_init(PARAMETERS(7)) { return HANDLE(prepare, Rsend_init, ARGUMENTS(7)); }
int wrap_Rsend_init_c(PARAMETERS(7)) { return HANDLE(prepare, Rsend_init_c, ARGUMENTS(7)); }
int wrap_Ssend(PARAMETERS(6)) { return HANDLE(transfer, Ssend, ARGUMENTS(6)); }
int wrap_Ssend_c(PARAMETERS(6)) { return HANDLE(transfer, Ssend_c, ARGUMENTS(6)); }
int wrap_Issend(PARAMETERS(7)) { return HANDLE(begin, Issend, ARGUMENTS(7)); }
int wrap_Issend_c(PARAMETERS(7)) { return HANDLE(begin, Issend_c, ARGUMENTS(7)); }
int wrap_Ssend_init(PARAMETERS(7)) { return HANDLE(prepare, Ssend_init, ARGUMENTS(7)); }
int wrap_Ssend_init_c(PARAMETERS(7)) { return HANDLE(prepare, Ssend_init_c, ARGUMENTS(7)); }
int wrap_Recv(PARAMETERS(7)) { return HANDLE_OFTEN(transfer, Recv, ARGUMENTS(7)); }
int wrap_Recv_c(PARAMETERS(7)) { return HANDLE(transfer, Recv_c, ARGUMENTS(7)); }
int wrap_Irecv(PARAMETERS(7)) { return HANDLE_OFTEN(begin, Irecv, ARGUMENTS(7)); }
int wrap_Irecv_c(PARAMETERS(7)) { return HANDLE(begin, Irecv_c, ARGUMENTS(7)); }
int wrap_Recv_init(PARAMETERS(7)) { return HANDLE(prepare, Recv_init, ARGUMENTS(7)); }
int wrap_Recv_init_c(PARAMETERS(7)) { return HANDLE(prepare, Recv_init_c, ARGUMENTS(7)); }
int wrap_Sendrecv(PARAMETERS(12)) { return HANDLE(transfer, Sendrecv, ARGUMENTS(12)); }
int wrap_Sendrecv_c(PARAMETERS(12)) { return HANDLE(transfer, Sendrecv_c, ARGUMENTS(12)); }
int wrap_Isendrecv(PARAMETERS(12)) { return HANDLE(begin, Isendrecv, ARGUMENTS(12)); }
int wrap_Isendrecv_c(PARAMETERS(12)) { return HANDLE(begin, Isendrecv_c, ARGUMENTS(12)); }
int wrap_Sendrecv_replace(PARAMETERS(9)) { return HANDLE(transfer, Sendrecv_replace, ARGUMENTS(9)); }
int wrap_Sendrecv_replace_c(PARAMETERS(9)) { return HANDLE(transfer, Sendrecv_replace_c, ARGUMENTS(9)); }
int wrap_Isendrecv_replace(PARAMETERS(9)) { return HANDLE(begin, Isendrecv_replace, ARGUMENTS(9)); }
int wrap_Isendrecv_replace_c(PARAMETERS(9)) { return HANDLE(begin, Isendrecv_replace_c, ARGUMENTS(9)); }
int wrap_Probe(PARAMETERS(4)) { return HANDLE(probe, Probe, ARGUMENTS(4)); }
int wrap_Iprobe(PARAMETERS(5)) { return HANDLE(forward, Iprobe, ARGUMENTS(5)); }
int wrap_Mprobe(PARAMETERS(5)) { return HANDLE(transfer, Mprobe, ARGUMENTS(5)); }
int wrap_Improbe(PARAMETERS(6)) { return HANDLE(try_to_match, Improbe, ARGUMENTS(6)); }
int wrap_Mrecv(PARAMETERS(5)) { return HANDLE(forward, Mrecv, ARGUMENTS(5)); }
int wrap_Mrecv_c(PARAMETERS(5)) { return HANDLE(forward, Mrecv_c, ARGUMENTS(5)); }
int wrap_Imrecv(PARAMETERS(5)) { return HANDLE(forward, Imrecv, ARGUMENTS(5)); }
int wrap_Imrecv_c(PARAMETERS(5)) { return HANDLE(forward, Imrecv_c, ARGUMENTS(5)); }
/* clang-format on */
