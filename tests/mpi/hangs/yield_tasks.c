/* A task runs on the stack of a thread that waits in MPI, where the library yields. */
#include "hangs/common/waiting.h"

#include <sched.h>
#include <unistd.h>

__attribute__((visibility("default"))) int sched_yield(void) {
    return serve_if_due() ? 0 : usleep(1000);
}

static void receive(void) {
    RECEIVE(1);
}

THREADED_SCENARIO(task_frees_the_waiting_thread) {
    // run: mpi=openmpi window=shared
    depend_on_a_task(receive);
}
