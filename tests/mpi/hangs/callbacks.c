/* The library calls a function of the program's while it waits, and in the end that frees it. */
#include "hangs/common/waiting.h"

#ifdef OPEN_MPI
__attribute__((weak)) int opal_progress_register(int (*callback)(void));

static int on_progress(void) {
    return serve_if_due();
}

static void receive(void) {
    opal_progress_register(on_progress);
    RECEIVE(1);
}
#elif defined(MPICH_NUMVERSION)
static MPI_Request requests[2];

static int on_poll(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return serve_if_due() ? MPI_Grequest_complete(requests[0]) : MPI_SUCCESS;
}

static int on_wait(int count, void **states, double timeout, MPI_Status *status) {
    (void)count, (void)timeout;
    return on_poll(states[0], status);
}

static int on_query(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int on_free(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int is_complete) {
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static void receive(void) {
    long value = 0;
    MPI_Status statuses[2];
    MPIX_Grequest_start(on_query, on_free, on_cancel, on_poll, on_wait, NULL, &requests[0]);
    MPI_Irecv(&value, 1, MPI_LONG, 1, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}
#else
#define receive NULL
#endif

SCENARIO(callback_frees_the_waiting_thread) {
    // run: window=shared
    // skip: abi: the standard has no such callback
    depend_on_a_task(receive);
}
