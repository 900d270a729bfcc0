/* Calls that need little of the stack natively need little here. */
#include "races/common.h"

#include <string.h>
#include <ucontext.h>

static void check_stack_use(void (*calls)(void)) {
    enum { ALLOWED = 32 << 10, PAINT = 0x5a };
    static char stack[512 << 10];
    static ucontext_t caller, coroutine;
    memset(stack, PAINT, sizeof stack);
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, calls, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0);
    for (size_t i = 0; i < sizeof stack - ALLOWED; i++)
        CHECK(stack[i] == PAINT);
}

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
    check_stack_use(call_without_reductions);
}

/* Each rank is the target of the other's locks and flags while it is on the coroutine's stack. */
static void lock_without_accumulates(void) {
    for (int i = 0; i < 4; i++) {
        MPI_Win_lock(i % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, peer, 0, win);
        PUT(peer);
        MPI_Win_flush(peer, win);
        MPI_Compare_and_swap(ones, ones + 1, got, MPI_LONG, peer, MAX_RANKS, win);
        MPI_Win_unlock(peer, win);
    }
    MPI_Barrier(WORLD);
}

SCENARIO(as_the_target_of_another_host) {
    // skip: address,thread: a sanitizer's frames are larger
    // run: checks=races hosts=2
    check_stack_use(lock_without_accumulates);
}
