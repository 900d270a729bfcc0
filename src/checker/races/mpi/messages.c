#include "checker/races/mpi/messages.h"

#include "checker/observer.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/message_accesses.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/requests.h"

/* Until a window exists, a program pays nothing for its buffers. */
static struct message_access *describe_buffers(const struct call_context *call,
                                               const struct comm *comm) {
    return messages_are_accesses() ? message_access_describe(call, comm) : NULL;
}

static void note_buffers(const struct call_context *call, const struct comm *comm,
                         enum direction direction, const MPI_Status *status) {
    if (messages_are_accesses())
        note_blocking_access(call, comm, direction, status);
}

/* Before the call's clock leaves. */
static struct message_access *begin_buffers(struct message_access *buffers,
                                            const struct call_context *call) {
    return buffers ? message_access_begin(buffers, site_of(call)) : NULL;
}

static void follow_or_drop(const MPI_Request *request, const struct followed *followed, int error) {
    if (error == MPI_SUCCESS) {
        if (followed->kind != FOLLOWS_BUFFERS || followed->buffers)
            follow_new_request(request, followed);
        return;
    }
    races_enter();
    message_access_end(followed->buffers, (struct callsite){0});
    races_leave();
    if (followed->kind == FOLLOWS_RECEIVE)
        receive_finish(followed->receive, NULL);
}

/* `receive` and `buffers` may be NULL. */
static struct followed follower_of(struct receive *receive, const struct destination *synchronous,
                                   struct message_access *buffers) {
    if (receive)
        return (struct followed){FOLLOWS_RECEIVE, .receive = receive, .buffers = buffers};
    if (synchronous)
        return (struct followed){FOLLOWS_SYNCHRONOUS_SEND, .destination = *synchronous,
                                 .buffers = buffers};
    return (struct followed){FOLLOWS_BUFFERS, .buffers = buffers};
}

int observe_message(struct call_context *call) {
    if (is_librarys_own(call))
        return call_proceed(call);
    const MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    MPI_Status own_status;
    const MPI_Status *status = HAS_ROLE(call, status) ? supply_status(call, &own_status) : NULL;
    const bool sends = HAS_ROLE(call, target);
    const bool is_synchronous = INFO_OF(call)->is_synchronous;
    struct message_access *buffers =
        request ? begin_buffers(describe_buffers(call, NULL), call) : NULL;
    struct destination destination;
    if (sends && !request)
        note_buffers(call, NULL, OUTGOING, NULL);
    if (sends) {
        destination = destination_of(send_envelope(call));
        message_sending(&destination);
    }
    struct receive model;
    struct receive *receive =
        HAS_ROLE(call, source) && receive_describe(&model, receive_envelope(call))
            ? receive_post(&model)
            : NULL;
    int error = call_proceed(call);
    if (sends && error != MPI_SUCCESS)
        races.has_doubtful_sends = true;
    if (request) {
        const struct followed followed =
            follower_of(receive, is_synchronous ? &destination : NULL, buffers);
        follow_or_drop(request, &followed, error);
        return error;
    }
    if (is_synchronous && error == MPI_SUCCESS)
        message_was_matched(&destination);
    if (receive)
        receive_finish(receive, error == MPI_SUCCESS ? status : NULL);
    if (receive && error == MPI_SUCCESS)
        note_buffers(call, NULL, INCOMING, status);
    return error;
}

int observe_probe(struct call_context *call) {
    MPI_Status own_status = {0};
    const MPI_Status *status = supply_status(call, &own_status);
    int error = call_proceed(call);
    if (error == MPI_SUCCESS && receive_envelope(call).rank != MPI_PROC_NULL &&
        (!HAS_ROLE(call, flag) || *ARGUMENT_OF(call, int *, flag)))
        message_probed(probed_envelope(call, status), status, HAS_ROLE(call, message));
    return error;
}

int observe_matched_receive(struct call_context *call) {
    announce_receive(races_enter());
    races_leave();
    const MPI_Message *message = ARGUMENT_OF(call, MPI_Message *, message);
    if (!messages_are_accesses() || !message || *message == MPI_MESSAGE_NO_PROC)
        return call_proceed(call);
    MPI_Status own_status;
    const MPI_Status *status = HAS_ROLE(call, status) ? supply_status(call, &own_status) : NULL;
    const int error = call_proceed(call);
    if (error == MPI_SUCCESS && status)
        note_buffers(call, NULL, INCOMING, status);
    else if (error == MPI_SUCCESS)
        follow_or_drop(ARGUMENT_OF(call, MPI_Request *, request),
                       &(struct followed){FOLLOWS_BUFFERS, .buffers = begin_buffers(
                                                               describe_buffers(call, NULL), call)},
                       error);
    return error;
}

int observe_collective(struct call_context *call) {
    races_enter();
    if (busy_queues)
        batches_send();
    races_leave();
    int error = call_proceed(call);
    if (error != MPI_SUCCESS)
        return error;
    const struct comm *comm = describe_comm(ARGUMENT_OF(call, MPI_Comm, comm));
    const bool is_in_job = comm && !comm->is_foreign;
    if (HAS_ROLE(call, request)) {
        struct message_access *buffers =
            is_in_job ? begin_buffers(describe_buffers(call, comm), call) : NULL;
        struct followed followed = {is_in_job ? FOLLOWS_COLLECTIVE : FOLLOWS_THE_UNKNOWN,
                                    .piggyback = is_in_job ? piggyback_begin(call, comm) : NULL,
                                    .buffers = buffers};
        follow_new_request(ARGUMENT_OF(call, MPI_Request *, request), &followed);
    } else if (is_in_job) {
        note_buffers(call, comm, OUTGOING, NULL);
        /* To the watchdog, a wait in the piggyback is one in the call itself. */
        struct activity *activity = enter_waiting(call, IN_DEPENDENCIES, 0, 1);
        piggyback_run(call, comm);
        activity_leave(activity, error);
        note_buffers(call, comm, INCOMING, NULL);
    } else {
        assume_order();
    }
    return error;
}

/* The race detector's part of a persistent request. */
struct race_persistent {
    bool is_receive;
    bool is_synchronous;
    struct destination destination; /* TO_NOBODY also for a receive that gets no message */
    struct receive model;           /* with a rank map of its own */
    struct message_access *buffers;
    struct followed started; /* during a start */
};

/* NULL for a collective or partitioned request, and for one that there was no memory for. */
static struct race_persistent *persistent_part(MPI_Request handle) {
    const struct persistent_request *persistent = persistent_request_find((uintptr_t)handle);
    return persistent ? persistent->races : NULL;
}

int observe_message_init(struct call_context *call) {
    int error = call_proceed(call);
    struct persistent_request *persistent =
        error == MPI_SUCCESS ? persistent_request_find(name_of_new_request(call).handle) : NULL;
    struct race_persistent *part = persistent ? malloc(sizeof *part) : NULL;
    if (!part)
        return error;
    *part = (struct race_persistent){.is_synchronous = INFO_OF(call)->is_synchronous,
                                     .destination.rank = TO_NOBODY,
                                     .buffers = message_access_describe(call, NULL)};
    if (HAS_ROLE(call, target))
        part->destination = destination_of(send_envelope(call));
    else
        part->is_receive = receive_describe(&part->model, receive_envelope(call));
    part->model.peers = rank_map_copy(&part->model.peers);
    persistent->races = part;
    return error;
}

int observe_start(struct call_context *call) {
    const MPI_Request *requests = ARGUMENT_OF(call, MPI_Request *, requests);
    const int count = request_count_of(call);
    for (int i = 0; i < count; i++) {
        struct race_persistent *part = persistent_part(requests[i]);
        if (!part)
            continue;
        struct message_access *buffers =
            messages_are_accesses() ? begin_buffers(message_access_copy(part->buffers), call)
                                    : NULL;
        if (!part->is_receive)
            message_sending(&part->destination);
        part->started = follower_of(part->is_receive ? receive_post(&part->model) : NULL,
                                    part->is_synchronous ? &part->destination : NULL, buffers);
    }
    int error = call_proceed(call);
    for (int i = 0; i < count; i++) {
        struct race_persistent *part = persistent_part(requests[i]);
        if (!part) {
            assume_order();
            if (error == MPI_SUCCESS)
                follow_new_request(&requests[i], &(struct followed){.kind = FOLLOWS_THE_UNKNOWN});
        } else {
            if (!part->is_receive && error != MPI_SUCCESS)
                races.has_doubtful_sends = true;
            follow_or_drop(&requests[i], &part->started, error);
        }
    }
    return error;
}

int observe_request_free(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    struct race_persistent *part = request ? persistent_part(*request) : NULL;
    if (part) {
        rank_map_release(&part->model.peers);
        message_access_free(part->buffers);
    }
    free(part);
    if (request)
        request_abandoned(request, place_of(call));
    return call_proceed(call);
}
