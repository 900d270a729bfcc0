#include "checker/races/mpi/collectives.h"

#include "checker/observer.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/piggyback.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/requests.h"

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
