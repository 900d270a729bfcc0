/* Sends, receives and probes, and their persistent forms. */
#include "checker/races/mpi/requests.h"

#include <stdlib.h>

static struct destination send_clock(MPI_Comm comm, int target, int tag) {
    struct destination destination = destination_of(comm, target, tag);
    message_sending(&destination);
    return destination;
}

/* `request` is NULL for a blocking one. Returns `error`. */
static int sent(const struct destination *destination, bool is_synchronous,
                const MPI_Request *request, int error) {
    if (error != MPI_SUCCESS)
        message_doubt_sends();
    else if (is_synchronous && request)
        follow_new_request(
            request, &(struct followed){FOLLOWS_SYNCHRONOUS_SEND, .destination = *destination});
    else if (is_synchronous)
        message_was_awaited(destination);
    return error;
}

static struct receive *post_copy(const struct receive *model) {
    struct receive *receive = malloc(sizeof *receive);
    if (!receive) {
        assume_order();
        return NULL;
    }
    *receive = *model;
    receive->thread = thread_id();
    receive->route.peers = rank_map_copy(&model->route.peers);
    receive_post(receive);
    return receive;
}

/* NULL if there is nothing to follow. */
static struct receive *post(MPI_Comm comm, int source, int tag) {
    struct receive model;
    if (!receive_describe(&model, comm, source, tag))
        return NULL;
    struct receive *receive = post_copy(&model);
    receive_release(&model);
    return receive;
}

/* It has a status or a request. Returns `error`. */
static int received(struct receive *receive, const MPI_Status *status, const MPI_Request *request,
                    int error) {
    if (receive && request && error == MPI_SUCCESS) {
        follow_new_request(request, &(struct followed){FOLLOWS_RECEIVE, .receive = receive});
    } else if (receive) {
        receive_finish(receive, error == MPI_SUCCESS ? status : NULL);
        free(receive);
    }
    return error;
}

struct persistent {
    enum { SENDS, SENDS_SYNCHRONOUSLY, RECEIVES } kind;
    struct destination destination;
    struct receive receive;
};

static struct handle_map persistents;

static void discard(struct persistent *persistent) {
    if (persistent && persistent->kind == RECEIVES)
        receive_release(&persistent->receive);
    free(persistent);
}

/* Without memory, it is one that we do not know. */
static int remember(struct persistent model, const MPI_Request *request, int error) {
    struct persistent *kept = malloc(sizeof *kept);
    if (kept)
        *kept = model;
    if (!kept || error != MPI_SUCCESS ||
        !handle_map_insert(&persistents, (uintptr_t)*request, kept))
        discard(kept);
    return error;
}

static struct persistent receiving(MPI_Comm comm, int source, int tag) {
    struct persistent persistent = {SENDS, .destination.rank = TO_NOBODY};
    if (receive_describe(&persistent.receive, comm, source, tag))
        persistent.kind = RECEIVES;
    return persistent;
}

#define DATA(count) count items, MPI_Datatype type
#define SPREAD(...) __VA_ARGS__
#define OWN_STATUS(status)                                                                         \
    MPI_Status own_status;                                                                         \
    (status) = (status) == MPI_STATUS_IGNORE ? &own_status : (status)

#define SEND_FORMS(name, later_name, init_name, count, kind)                                       \
    int racing_##name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm) {       \
        RACING_OR(wrap_##name(buffer, items, type, target, tag, comm));                            \
        struct destination to = send_clock(comm, target, tag);                                     \
        return sent(&to, (kind) != SENDS, NULL,                                                    \
                    wrap_##name(buffer, items, type, target, tag, comm));                          \
    }                                                                                              \
    int racing_##later_name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm,   \
                            MPI_Request *request) {                                                \
        RACING_OR(wrap_##later_name(buffer, items, type, target, tag, comm, request));             \
        struct destination to = send_clock(comm, target, tag);                                     \
        return sent(&to, (kind) != SENDS, request,                                                 \
                    wrap_##later_name(buffer, items, type, target, tag, comm, request));           \
    }                                                                                              \
    int racing_##init_name(const void *buffer, DATA(count), int target, int tag, MPI_Comm comm,    \
                           MPI_Request *request) {                                                 \
        RACING_OR(wrap_##init_name(buffer, items, type, target, tag, comm, request));              \
        return remember(                                                                           \
            (struct persistent){kind, .destination = destination_of(comm, target, tag)}, request,  \
            wrap_##init_name(buffer, items, type, target, tag, comm, request));                    \
    }

#define RECEIVE_FORMS(c, count)                                                                    \
    int racing_Recv##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,              \
                       MPI_Status *status) {                                                       \
        RACING_OR(wrap_Recv##c(buffer, items, type, source, tag, comm, status));                   \
        OWN_STATUS(status);                                                                        \
        struct receive *receive = post(comm, source, tag);                                         \
        return received(receive, status, NULL,                                                     \
                        wrap_Recv##c(buffer, items, type, source, tag, comm, status));             \
    }                                                                                              \
    int racing_Irecv##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,             \
                        MPI_Request *request) {                                                    \
        RACING_OR(wrap_Irecv##c(buffer, items, type, source, tag, comm, request));                 \
        struct receive *receive = post(comm, source, tag);                                         \
        return received(receive, NULL, request,                                                    \
                        wrap_Irecv##c(buffer, items, type, source, tag, comm, request));           \
    }                                                                                              \
    int racing_Recv_init##c(void *buffer, DATA(count), int source, int tag, MPI_Comm comm,         \
                            MPI_Request *request) {                                                \
        RACING_OR(wrap_Recv_init##c(buffer, items, type, source, tag, comm, request));             \
        return remember(receiving(comm, source, tag), request,                                     \
                        wrap_Recv_init##c(buffer, items, type, source, tag, comm, request));       \
    }                                                                                              \
    int racing_Mrecv##c(void *buffer, DATA(count), MPI_Message *message, MPI_Status *status) {     \
        RACING_OR(next_layer.Mrecv##c(buffer, items, type, message, status));                      \
        message_invite();                                                                          \
        return next_layer.Mrecv##c(buffer, items, type, message, status);                          \
    }                                                                                              \
    int racing_Imrecv##c(void *buffer, DATA(count), MPI_Message *message, MPI_Request *request) {  \
        RACING_OR(next_layer.Imrecv##c(buffer, items, type, message, request));                    \
        message_invite();                                                                          \
        return next_layer.Imrecv##c(buffer, items, type, message, request);                        \
    }

#define EXCHANGE_FORMS(name, later_name, head, pass)                                               \
    int racing_##name(SPREAD head, int source, int in_tag, MPI_Comm comm, MPI_Status *status) {    \
        if (is_librarys_own(CALL_##name))                                                          \
            return wrap_##name(SPREAD pass, source, in_tag, comm, status);                         \
        RACING_OR(wrap_##name(SPREAD pass, source, in_tag, comm, status));                         \
        OWN_STATUS(status);                                                                        \
        struct destination to = send_clock(comm, target, tag);                                     \
        struct receive *receive = post(comm, source, in_tag);                                      \
        int error = wrap_##name(SPREAD pass, source, in_tag, comm, status);                        \
        return received(receive, status, NULL, sent(&to, false, NULL, error));                     \
    }                                                                                              \
    int racing_##later_name(SPREAD head, int source, int in_tag, MPI_Comm comm,                    \
                            MPI_Request *request) {                                                \
        RACING_OR(wrap_##later_name(SPREAD pass, source, in_tag, comm, request));                  \
        struct destination to = send_clock(comm, target, tag);                                     \
        struct receive *receive = post(comm, source, in_tag);                                      \
        int error = wrap_##later_name(SPREAD pass, source, in_tag, comm, request);                 \
        return received(receive, NULL, request, sent(&to, false, NULL, error));                    \
    }

#define MESSAGES(c, count)                                                                         \
    SEND_FORMS(Send##c, Isend##c, Send_init##c, count, SENDS)                                      \
    SEND_FORMS(Bsend##c, Ibsend##c, Bsend_init##c, count, SENDS)                                   \
    SEND_FORMS(Rsend##c, Irsend##c, Rsend_init##c, count, SENDS)                                   \
    SEND_FORMS(Ssend##c, Issend##c, Ssend_init##c, count, SENDS_SYNCHRONOUSLY)                     \
    RECEIVE_FORMS(c, count)                                                                        \
    EXCHANGE_FORMS(Sendrecv##c, Isendrecv##c,                                                      \
                   (const void *buffer, DATA(count), int target, int tag, void *in_buffer,         \
                    count in_items, MPI_Datatype in_type),                                         \
                   (buffer, items, type, target, tag, in_buffer, in_items, in_type))               \
    EXCHANGE_FORMS(Sendrecv_replace##c, Isendrecv_replace##c,                                      \
                   (void *buffer, DATA(count), int target, int tag),                               \
                   (buffer, items, type, target, tag))

MESSAGES(, int)
MESSAGES(_c, MPI_Count)

#define PROBES(name, inner, head, pass, is_found, takes_it)                                        \
    int racing_##name(int source, int tag, MPI_Comm comm, SPREAD head MPI_Status *status) {        \
        RACING_OR(inner(source, tag, comm, SPREAD pass status));                                   \
        OWN_STATUS(status);                                                                        \
        int error = inner(source, tag, comm, SPREAD pass status);                                  \
        if (error == MPI_SUCCESS && source != MPI_PROC_NULL && (is_found))                         \
            message_probed(comm, status, takes_it);                                                \
        return error;                                                                              \
    }

/* clang-format off */
PROBES(Probe, wrap_Probe, (), (), true, false)
PROBES(Iprobe, next_layer.Iprobe, (int *found,), (found,), *found, false)
PROBES(Mprobe, wrap_Mprobe, (MPI_Message *message,), (message,), true, true)
PROBES(Improbe, wrap_Improbe, (int *found, MPI_Message *message,), (found, message,), *found, true)
/* clang-format on */

struct start {
    MPI_Request handle;
    struct persistent *persistent;
    struct receive *receive;
};

static struct start before_start(MPI_Request handle) {
    struct start start = {handle, handle_map_find(&persistents, (uintptr_t)handle), NULL};
    if (start.persistent && start.persistent->kind == RECEIVES)
        start.receive = post_copy(&start.persistent->receive);
    else if (start.persistent)
        message_sending(&start.persistent->destination);
    return start;
}

/* One that we do not know is collective or partitioned. Open MPI may have changed the handle. */
static void after_start(const struct start *start, const MPI_Request *request, int error) {
    struct persistent *persistent = start->persistent;
    if (!persistent) {
        assume_order();
        if (error == MPI_SUCCESS)
            follow_new_request(request, &(struct followed){FOLLOWS_THE_UNKNOWN, .piggyback = NULL});
        return;
    }
    if (*request != start->handle) {
        handle_map_remove(&persistents, (uintptr_t)start->handle, persistent);
        handle_map_insert(&persistents, (uintptr_t)*request, persistent);
    }
    if (persistent->kind == RECEIVES)
        received(start->receive, NULL, request, error);
    else
        sent(&persistent->destination, persistent->kind != SENDS, request, error);
}

int racing_Start(MPI_Request *request) {
    RACING_OR(wrap_Start(request));
    if (!request)
        return wrap_Start(request);
    struct start start = before_start(*request);
    int error = wrap_Start(request);
    after_start(&start, request, error);
    return error;
}

int racing_Startall(int count, MPI_Request requests[]) {
    RACING_OR(wrap_Startall(count, requests));
    struct start *starts = requests && count > 0 ? malloc((size_t)count * sizeof *starts) : NULL;
    if (!starts)
        return count > 0 && requests ? raise_on_comm(MPI_COMM_WORLD, MPI_ERR_NO_MEM)
                                     : wrap_Startall(count, requests);
    for (int i = 0; i < count; i++)
        starts[i] = before_start(requests[i]);
    int error = wrap_Startall(count, requests);
    for (int i = 0; i < count; i++)
        after_start(&starts[i], &requests[i], error);
    free(starts);
    return error;
}

int racing_Cancel(MPI_Request *request) {
    RACING_OR(wrap_Cancel(request));
    if (request && !request_cancelled(*request))
        message_doubt_sends();
    return wrap_Cancel(request);
}

int racing_Request_free(MPI_Request *request) {
    RACING_OR(wrap_Request_free(request));
    struct persistent *persistent =
        request ? handle_map_find(&persistents, (uintptr_t)*request) : NULL;
    if (persistent)
        handle_map_remove(&persistents, (uintptr_t)*request, persistent);
    discard(persistent);
    if (request && requests_so_far())
        request_abandoned(request);
    return wrap_Request_free(request);
}
