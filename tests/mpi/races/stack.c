/* Collective calls that need little of the stack natively need little here. */
#include "races/common.h"

#include <string.h>
#include <ucontext.h>

static void call_without_reductions(void) {
    MPI_Request request;
    MPI_Barrier(WORLD);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gather(ones, 1, MPI_LONG, got, 1, MPI_LONG, 0, WORLD);
    MPI_Allgather(ones, 1, MPI_LONG, got, 1, MPI_LONG, WORLD);
}

SCENARIO(on_a_coroutines_stack) {
    // skip: address,thread: a sanitizer's frames are larger
    // run: checks=races
    // run: checks=races hosts=2
    enum { ALLOWED = 32 << 10, PAINT = 0x5a };
    static char stack[512 << 10];
    static ucontext_t caller, coroutine;
    memset(stack, PAINT, sizeof stack);
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, call_without_reductions, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0);
    for (size_t i = 0; i < sizeof stack - ALLOWED; i++)
        CHECK(stack[i] == PAINT);
}
