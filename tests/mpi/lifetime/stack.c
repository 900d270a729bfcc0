/* Windows over local variables. */
#include "lifetime/common/memory.h"
#include "support/threads.h"

#include <ucontext.h>

// run: window=none

#define OWN_FRAME __attribute__((noinline))

static OWN_FRAME void expose_a_local(void) {
    _Alignas(64) long local[CELLS] = {0};
    EXPOSE(local, sizeof local); // site: made
}

SCENARIO(returned_before_a_fence) {
    expose_a_local();
    MPI_Win_fence(0, win); // expect: error win-memory-freed window=made ranks=0,1
}

SCENARIO(returned_before_other_calls) {
    expose_a_local();
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // expect: error win-memory-freed window=made
    MPI_Win_wait(win);
    MPI_Win_free(&win);
    expose_a_local();
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win); // expect: error win-memory-freed window=made
    MPI_Win_complete(win);
    MPI_Win_free(&win);
    expose_a_local();
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // expect: error win-memory-freed window=made
    MPI_Win_unlock(peer, win);
    MPI_Win_free(&win);
    expose_a_local();
    MPI_Win_lock_all(0, win); // expect: error win-memory-freed window=made
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    expose_a_local();
    MPI_Win_free(&win); // expect: error win-memory-freed window=made
}

static OWN_FRAME void fence_from_a_large_frame(void) {
    volatile char filling[8 * SIZE];
    for (size_t i = 0; i < sizeof filling; i++)
        filling[i] = 0;
    MPI_Win_fence(0, win); // site: deep_fence
}

/* The stack pointer is below the window again, as it was while the frame lived. */
SCENARIO(returned_and_covered_by_another_frame) {
    // expect: error win-memory-freed at=deep_fence window=made
    expose_a_local();
    fence_from_a_large_frame();
}

static MPI_Aint attached;

static OWN_FRAME void attach_a_local(void) {
    long local[CELLS] = {0};
    MPI_Get_address(local, &attached);
    MPI_Win_attach(win, local, sizeof local); // site: attach
}

SCENARIO(returned_before_its_detach) {
    OPEN_DYNAMIC();
    attach_a_local();
    MPI_Win_detach(win, (void *)attached); // expect: error win-memory-freed also=attach
}

SCENARIO(returned_beside_many_that_live) {
    long living[30][CELLS];
    OPEN_DYNAMIC();
    for (int i = 0; i < 30; i++)
        MPI_Win_attach(win, living[i], sizeof(long));
    attach_a_local();
    MPI_Win_fence(0, win); // expect: error win-memory-freed also=attach count=2
    MPI_Win_free(&win);
}

SCENARIO(returned_before_finalize) {
    OPEN_DYNAMIC(); // expect: note win-leaked
    attach_a_local();
    MPI_Finalize(); // expect: error win-memory-freed also=attach
}

// NOLINTNEXTLINE(misc-no-recursion): it is here for its frames
static OWN_FRAME void call_from_below(int depth, void (*action)(void *), void *memory) {
    volatile int frame = depth;
    if (depth == 0)
        action(memory);
    else
        call_from_below(depth - 1, action, memory);
    CHECK(frame == depth);
}

static void expose(void *memory) {
    EXPOSE(memory, SIZE);
}

SCENARIO(alive_several_calls_up) {
    _Alignas(64) char local[SIZE];
    for (int depth = 0; depth <= 100; depth = depth * 4 + 4) {
        call_from_below(depth, expose, local);
        use_window(local);
        call_from_below(3, use_window, local);
        call_from_below(200, use_window, local);
        MPI_Win_free(&win);
    }
}

static OWN_FRAME void attach_and_detach(void *unused) {
    long local[CELLS] = {0};
    (void)unused;
    MPI_Win_attach(win, local, sizeof local);
    CHECK(MPI_Win_detach(win, local) == MPI_SUCCESS);
}

SCENARIO(detached_before_the_return) {
    OPEN_DYNAMIC();
    for (int depth = 20; depth > 0; depth--) {
        call_from_below(depth, attach_and_detach, NULL);
        MPI_Win_fence(0, win);
    }
}

static void *lent;

static void lend_or_borrow(int thread) {
    _Alignas(64) char local[SIZE];
    for (int lender = 0; lender < 2; lender++) { /* Either stack may be the higher. */
        if (thread == lender)
            expose(lent = local);
        meet();
        if (thread != lender) {
            use_window(lent);
            MPI_Win_free(&win);
            lent = NULL;
        }
        meet();
    }
}

THREADED_SCENARIO(alive_on_another_thread) {
    run_threads(2, lend_or_borrow);
}

static ucontext_t scheduler, coroutine;

static void expose_and_yield(void) {
    _Alignas(64) char local[SIZE];
    expose(lent = local);
    swapcontext(&coroutine, &scheduler);
    use_window(local);
    MPI_Win_free(&win);
    lent = NULL;
}

SCENARIO(alive_in_a_coroutine) {
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = new_pages(512), .ss_size = pages(512)};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, expose_and_yield, 0);
    swapcontext(&scheduler, &coroutine);
    use_window(lent);
    swapcontext(&scheduler, &coroutine);
    CHECK(win == MPI_WIN_NULL);
}
