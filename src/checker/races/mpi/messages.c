#include "checker/races/mpi/messages.h"

#include "checker/observer.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/requests.h"

/* `request` is NULL for a blocking send. */
static void after_send(const struct destination *destination, bool is_synchronous,
                       const MPI_Request *request, int error) {
    if (error != MPI_SUCCESS)
        races.has_doubtful_sends = true;
    else if (is_synchronous && request)
        follow_new_request(
            request, &(struct followed){FOLLOWS_SYNCHRONOUS_SEND, .destination = *destination});
    else if (is_synchronous)
        message_was_matched(destination);
}

/* `receive` may be NULL. Otherwise it has either a status or a request. */
static void after_receive(struct receive *receive, const MPI_Status *status,
                          const MPI_Request *request, int error) {
    if (receive && request && error == MPI_SUCCESS)
        follow_new_request(request, &(struct followed){FOLLOWS_RECEIVE, .receive = receive});
    else if (receive)
        receive_finish(receive, error == MPI_SUCCESS ? status : NULL);
}

int observe_message(struct call_context *call) {
    if (is_librarys_own(call))
        return call_proceed(call);
    const MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    MPI_Status own_status;
    const MPI_Status *status = HAS_ROLE(call, status) ? supply_status(call, &own_status) : NULL;
    const bool sends = HAS_ROLE(call, target);
    struct destination destination;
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
    if (sends)
        after_send(&destination, INFO_OF(call)->is_synchronous, request, error);
    after_receive(receive, status, request, error);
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
    return call_proceed(call);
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
        struct followed followed = {is_in_job ? FOLLOWS_COLLECTIVE : FOLLOWS_THE_UNKNOWN,
                                    .piggyback = is_in_job ? piggyback_begin(call, comm) : NULL};
        follow_new_request(ARGUMENT_OF(call, MPI_Request *, request), &followed);
    } else if (is_in_job) {
        /* To the watchdog, a wait in the piggyback is one in the call itself. */
        struct activity *activity = enter_waiting(call, IN_DEPENDENCIES, 0, 1);
        piggyback_run(call, comm);
        activity_leave(activity, error);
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
    struct receive *posted;         /* during a start */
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
                                     .destination.rank = TO_NOBODY};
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
        if (part && part->is_receive)
            part->posted = receive_post(&part->model);
        else if (part)
            message_sending(&part->destination);
    }
    int error = call_proceed(call);
    for (int i = 0; i < count; i++) {
        struct race_persistent *part = persistent_part(requests[i]);
        if (!part) {
            assume_order();
            if (error == MPI_SUCCESS)
                follow_new_request(&requests[i], &(struct followed){.kind = FOLLOWS_THE_UNKNOWN});
        } else if (part->is_receive) {
            after_receive(part->posted, NULL, &requests[i], error);
            part->posted = NULL;
        } else {
            after_send(&part->destination, part->is_synchronous, &requests[i], error);
        }
    }
    return error;
}

int observe_request_free(struct call_context *call) {
    const MPI_Request *request = ARGUMENT_OF(call, MPI_Request *, requests);
    struct race_persistent *part = request ? persistent_part(*request) : NULL;
    if (part)
        rank_map_release(&part->model.peers);
    free(part);
    if (request)
        request_abandoned(request);
    return call_proceed(call);
}
