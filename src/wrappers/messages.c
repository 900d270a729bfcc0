/* Sends, receives and probes. Every form has to be counted, or a message could seem never sent. */
#include "checker/matching/matching.h"
#include "state/activity.h"
#include "state/envelopes.h"
#include "state/open_requests.h"
#include "state/requests.h"
#include "wrappers/wrappers.h"

INLINE struct activity *enter_with(enum call call, struct wait_dependency dependency) {
    before_waiting_for_others();
    dependency_store(&own_activity()->dependencies[0], dependency);
    return enter_call(IN_DEPENDENCIES, call, 0, 1);
}

/* By value, since a call from a callback may have overwritten the activity's. */
INLINE int finish(struct activity *activity, struct wait_dependency dependency, int error) {
    if (UNLIKELY(error != MPI_SUCCESS))
        doubt(&dependency);
    return activity_leave(activity, error);
}

INLINE struct senders senders_for(const struct wait_dependency *dependency, MPI_Comm handle) {
    const struct comm *comm =
        dependency->kind == DEPENDENCY_WILDCARD ? comm_recall((uintptr_t)handle) : NULL;
    return comm && !comm->rank_map.list
               ? (struct senders){comm->rank_map.first, comm->rank_map.stride}
               : (struct senders){0};
}

INLINE int begun(struct wait_dependency dependency, MPI_Comm comm, const MPI_Request *request,
                 int error) {
    if (UNLIKELY(error != MPI_SUCCESS)) {
        doubt(&dependency);
        return error;
    }
    request_note_from((uintptr_t)*request, &dependency, senders_for(&dependency, comm));
    open_requests_note_other((uintptr_t)*request, request);
    return error;
}

/* What it takes to count a wildcard receive afterwards, when its communicator may be gone. */
struct wildcard {
    struct rank_map senders;
    MPI_Status status;
};

INLINE MPI_Status *expect_any(struct wildcard *wildcard, const struct wait_dependency *dependency,
                              MPI_Comm comm, MPI_Status *status) {
    if (LIKELY(dependency->kind != DEPENDENCY_WILDCARD))
        return status;
    wildcard->senders = rank_map_copy(&comm_recall((uintptr_t)comm)->rank_map);
    return status == MPI_STATUS_IGNORE ? &wildcard->status : status;
}

INLINE void count_any(struct wildcard *wildcard, const struct wait_dependency *dependency,
                      const MPI_Status *status, int error) {
    if (LIKELY(dependency->kind != DEPENDENCY_WILDCARD))
        return;
    if (error == MPI_SUCCESS && (unsigned)status->MPI_SOURCE < (unsigned)wildcard->senders.count)
        traffic_count(INCOMING, dependency->subject,
                      rank_map_at(&wildcard->senders, status->MPI_SOURCE), status->MPI_TAG);
    else
        traffic_add_loose(1);
    rank_map_release(&wildcard->senders);
}

#define DATA(count) count items, MPI_Datatype type
#define OUT(name, kind) dependency_for(kind, CALL_##name, target, tag, comm)
#define IN(name, tag) dependency_for(DEPENDENCY_RECEIVE, CALL_##name, source, tag, comm)

#define SENDS(name, later_name, init_name, count, kind)                                            \
    int wrap_##name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm) {         \
        struct wait_dependency dependency = counted(OUT(name, kind));                              \
        struct activity *activity = enter_with(CALL_##name, dependency);                           \
        return finish(activity, dependency,                                                        \
                      next_layer.name(buffer, items, type, target, tag, comm));                    \
    }                                                                                              \
    int wrap_##later_name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm,     \
                          MPI_Request *request) {                                                  \
        struct wait_dependency dependency = counted(OUT(later_name, kind));                        \
        return begun(dependency, comm, request,                                                    \
                     next_layer.later_name(buffer, items, type, target, tag, comm, request));      \
    }                                                                                              \
    int wrap_##init_name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm,      \
                         MPI_Request *request) {                                                   \
        return remember_persistent(                                                                \
            next_layer.init_name(buffer, items, type, target, tag, comm, request), request,        \
            OUT(init_name, kind));                                                                 \
    }

#define RECEIVES(c, count)                                                                         \
    int wrap_Recv##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,                \
                     MPI_Status *status) {                                                         \
        struct wildcard wildcard;                                                                  \
        struct wait_dependency dependency = counted(IN(Recv##c, tag));                             \
        status = expect_any(&wildcard, &dependency, comm, status);                                 \
        struct activity *activity = enter_with(CALL_Recv##c, dependency);                          \
        int error = next_layer.Recv##c(buffer, items, type, source, tag, comm, status);            \
        count_any(&wildcard, &dependency, status, error);                                          \
        return finish(activity, dependency, error);                                                \
    }                                                                                              \
    int wrap_Irecv##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,               \
                      MPI_Request *request) {                                                      \
        struct wait_dependency dependency = counted_for_later(IN(Irecv##c, tag));                  \
        return begun(dependency, comm, request,                                                    \
                     next_layer.Irecv##c(buffer, items, type, source, tag, comm, request));        \
    }                                                                                              \
    int wrap_Recv_init##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,           \
                          MPI_Request *request) {                                                  \
        return remember_persistent(                                                                \
            next_layer.Recv_init##c(buffer, items, type, source, tag, comm, request), request,     \
            IN(Recv_init##c, tag));                                                                \
    }

/* MPI_PROC_NULL leaves one half, which can be followed by itself. */
INLINE struct activity *enter_exchange(enum call call, struct wait_dependency out,
                                       struct wait_dependency in, int target, int source) {
    before_waiting_for_others();
    struct wait_dependency *dependencies = own_activity()->dependencies;
    dependency_store(&dependencies[0], source == MPI_PROC_NULL ? out : in);
    dependency_store(&dependencies[1], out);
    return enter_call(IN_DEPENDENCIES, call, 0,
                      source == MPI_PROC_NULL || target == MPI_PROC_NULL ? 1 : 2);
}

#define SPREAD(...) __VA_ARGS__

#define EXCHANGES(name, later_name, head, pass)                                                    \
    int wrap_##name(SPREAD head, int source, int in_tag, MPI_Comm comm, MPI_Status *status) {      \
        if (is_librarys_own(CALL_##name))                                                          \
            return next_layer.name(SPREAD pass, source, in_tag, comm, status);                     \
        struct wildcard wildcard;                                                                  \
        struct wait_dependency out = counted(OUT(name, DEPENDENCY_SEND));                          \
        struct wait_dependency in = counted(IN(name, in_tag));                                     \
        status = expect_any(&wildcard, &in, comm, status);                                         \
        struct activity *activity = enter_exchange(CALL_##name, out, in, target, source);          \
        int error = next_layer.name(SPREAD pass, source, in_tag, comm, status);                    \
        count_any(&wildcard, &in, status, error);                                                  \
        if (UNLIKELY(error != MPI_SUCCESS))                                                        \
            doubt(&out);                                                                           \
        return finish(activity, in, error);                                                        \
    }                                                                                              \
    int wrap_##later_name(SPREAD head, int source, int in_tag, MPI_Comm comm,                      \
                          MPI_Request *request) {                                                  \
        struct wait_dependency out = counted(OUT(later_name, DEPENDENCY_SEND));                    \
        struct wait_dependency in = counted_for_later(IN(later_name, in_tag));                     \
        int error = next_layer.later_name(SPREAD pass, source, in_tag, comm, request);             \
        if (UNLIKELY(error != MPI_SUCCESS))                                                        \
            doubt(&out);                                                                           \
        return begun(in, MPI_COMM_NULL, request, error);                                           \
    }

#define MESSAGES(c, count)                                                                         \
    SENDS(Send##c, Isend##c, Send_init##c, count, DEPENDENCY_SEND)                                 \
    SENDS(Bsend##c, Ibsend##c, Bsend_init##c, count, DEPENDENCY_SEND)                              \
    SENDS(Rsend##c, Irsend##c, Rsend_init##c, count, DEPENDENCY_SEND)                              \
    SENDS(Ssend##c, Issend##c, Ssend_init##c, count, DEPENDENCY_SYNCHRONOUS)                       \
    RECEIVES(c, count)                                                                             \
    EXCHANGES(Sendrecv##c, Isendrecv##c,                                                           \
              (const void *buffer, DATA(count), int target, int tag, void *in_buffer,              \
               count in_items, MPI_Datatype in_type),                                              \
              (buffer, items, type, target, tag, in_buffer, in_items, in_type))                    \
    EXCHANGES(Sendrecv_replace##c, Isendrecv_replace##c,                                           \
              (void *buffer, DATA(count), int target, int tag),                                    \
              (buffer, items, type, target, tag))

MESSAGES(, int)
MESSAGES(_c, MPI_Count)

int wrap_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) {
    struct wait_dependency dependency = IN(Probe, tag);
    dependency.mark = dependency.kind == DEPENDENCY_RECEIVE
                          ? traffic_foresee(dependency.subject, dependency.peer, dependency.tag)
                          : load_relaxed(traffic.receives);
    struct activity *activity = enter_with(CALL_Probe, dependency);
    return activity_leave(activity, next_layer.Probe(source, tag, comm, status));
}

/* A matching probe takes the message, as a receive would. */
int wrap_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    struct wildcard wildcard;
    struct wait_dependency dependency = counted(IN(Mprobe, tag));
    status = expect_any(&wildcard, &dependency, comm, status);
    struct activity *activity = enter_with(CALL_Mprobe, dependency);
    int error = next_layer.Mprobe(source, tag, comm, message, status);
    count_any(&wildcard, &dependency, status, error);
    return finish(activity, dependency, error);
}

int wrap_Improbe(int source, int tag, MPI_Comm comm, int *found, MPI_Message *message,
                 MPI_Status *status) {
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE)
        status = &own;
    int error = next_layer.Improbe(source, tag, comm, found, message, status);
    if (error == MPI_SUCCESS && *found)
        counted(dependency_for(DEPENDENCY_RECEIVE, CALL_Improbe, status->MPI_SOURCE,
                               status->MPI_TAG, comm));
    return error;
}

int wrap_Iprobe(int source, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    return next_layer.Iprobe(source, tag, comm, found, status);
}

#define MATCHED_RECEIVES(c, count)                                                                 \
    int wrap_Mrecv##c(void *buffer, DATA(count), MPI_Message *message, MPI_Status *status) {       \
        return next_layer.Mrecv##c(buffer, items, type, message, status);                          \
    }                                                                                              \
    int wrap_Imrecv##c(void *buffer, DATA(count), MPI_Message *message, MPI_Request *request) {    \
        return next_layer.Imrecv##c(buffer, items, type, message, request);                        \
    }
MATCHED_RECEIVES(, int)
MATCHED_RECEIVES(_c, MPI_Count)
