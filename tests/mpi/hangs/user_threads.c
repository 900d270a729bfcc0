/* A user-level thread takes turns with one that waits in MPI, and in the end frees it. MPICH holds
 * a lock where it yields, so only Open MPI can do that. */
#include "hangs/common/waiting.h"

#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t receiver;
static ucontext_t server;
static _Thread_local bool is_servers_turn;

__attribute__((visibility("default"))) int sched_yield(void) {
    if (!is_servers_turn)
        return (int)syscall(SYS_sched_yield);
    is_servers_turn = false;
    return swapcontext(&receiver, &server);
}

static void serve(void) {
    while (!serve_if_due()) {
        is_servers_turn = true;
        swapcontext(&server, &receiver);
    }
}

static void receive_beside_server(void) {
    static char stack[1 << 20];
    getcontext(&server);
    server.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    server.uc_link = &receiver;
    makecontext(&server, serve, 0);
    is_servers_turn = true;
    RECEIVE(1);
}

THREADED_SCENARIO(takes_turns_with_the_waiting_thread) {
    // run: mpi=openmpi window=shared
    depend_on_a_task(receive_beside_server);
}

SCENARIO(in_a_process_that_asked_for_no_threads) {
    // run: mpi=openmpi window=shared
    depend_on_a_task(receive_beside_server);
}
