/* Buffers that are released, or whose function returns, while their operation is pending. */
#include "races/common.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

// run: window=allocate
// run: window=create
// run: checks=races

#define OWN_FRAME __attribute__((noinline))
#define SEND(buffer) MPI_Put(buffer, BLOCK, MPI_LONG, peer, 0, BLOCK, MPI_LONG, win)

enum { BYTES = CELLS * sizeof(long), TURNS = 1200 }; /* enough turns to reach every fast path */

static long *new_block(void) {
    long *block = calloc(1, BYTES);
    CHECK(block);
    return block;
}

SCENARIO(origin_is_freed) {
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < TURNS; turn++) {
        long *block = new_block();
        SEND(block + 8); // site: put
        free(block);     // expect: error origin-buffer-modified also=put count=2400
        MPI_Win_flush(peer, win);
    }
    MPI_Win_unlock_all(win);
}

/* The memory stays mapped, whenever the library writes it. */
SCENARIO(result_is_freed) {
    long *block = new_block();
    MPI_Win_fence(0, win);
    READ_INTO(block + 32, peer, 8); // site: get
    for (int cell = 0; cell < 20; cell++)
        ADD(rank), ADD(rank);
    free(block); // expect: error result-buffer-accessed also=get message="released by free"
    MPI_Win_fence(0, win);
}

SCENARIO(another_target_is_flushed) {
    long *block = NULL;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &block);
    MPI_Win_lock_all(0, win);
    SEND(block); // site: put
    MPI_Win_flush(rank, win);
    MPI_Win_sync(win);
    MPI_Free_mem(block); // expect: error origin-buffer-modified also=put
    MPI_Win_unlock_all(win);
}

SCENARIO(grown_before_the_wait) {
    long *block = new_block();
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    MPI_Rput(block + 8, BLOCK, MPI_LONG, peer, 0, BLOCK, MPI_LONG, win, &request); // site: put
    block = realloc(block, 2UL * BYTES); // expect: error origin-buffer-modified also=put
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    free(block);
}

#define FREED_AFTER(completion)                                                                    \
    do {                                                                                           \
        long *block = new_block();                                                                 \
        SEND(block);                                                                               \
        completion;                                                                                \
        free(block);                                                                               \
    } while (0)

SCENARIO(freed_after_each_completion) {
    MPI_Win_lock_all(0, win);
    FREED_AFTER(MPI_Win_flush(peer, win));
    FREED_AFTER(MPI_Win_flush_all(win));
    FREED_AFTER(MPI_Win_flush_local(peer, win));
    MPI_Win_flush(peer, win);
    FREED_AFTER(MPI_Win_flush_local_all(win));
    MPI_Win_flush(peer, win);
    FREED_AFTER(MPI_Win_unlock_all(win));
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    FREED_AFTER(MPI_Win_unlock(peer, win));
    MPI_Barrier(WORLD);
    MPI_Win_fence(0, win);
    FREED_AFTER(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    FREED_AFTER(MPI_Win_complete(win));
    MPI_Win_wait(win);
}

/* The flush leaves the thread's recent calls before the free. */
SCENARIO(freed_long_after_the_flush) {
    long *block = new_block();
    MPI_Win_lock_all(0, win);
    SEND(block);
    free(new_block());
    MPI_Win_flush(peer, win);
    for (int turn = 0; turn < TURNS; turn++)
        MPI_Win_sync(win);
    free(block);
    MPI_Win_unlock_all(win);
}

enum { WAYS_TO_COMPLETE = 6 };

static bool has_completed(int way, MPI_Request *request) {
    int count = 0;
    switch (way) {
    case 0:
        return MPI_Wait(request, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    case 1:
        MPI_Test(request, &count, MPI_STATUS_IGNORE);
        break;
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    case 2:
        MPI_Request_get_status_all(1, request, &count, &(MPI_Status){0});
        break;
    case 3:
        MPI_Request_get_status_any(1, request, &(int){0}, &count, MPI_STATUS_IGNORE);
        break;
    case 4:
        MPI_Request_get_status_some(1, request, &count, &(int){0}, &(MPI_Status){0});
        break;
#endif
    default:
        MPI_Request_get_status(*request, &count, MPI_STATUS_IGNORE);
    }
    return count > 0;
}

SCENARIO(freed_after_its_request) {
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    for (int way = 0; way < WAYS_TO_COMPLETE; way++) {
        long *block = new_block();
        MPI_Rget(block, BLOCK, MPI_LONG, peer, 0, BLOCK, MPI_LONG, win, &request);
        while (!has_completed(way, &request))
            continue;
        *(volatile long *)block = 1;
        free(block);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
}

/* Both requests may have the handle that the library gives to all that are complete at once. */
SCENARIO(freed_after_a_request_with_a_shared_handle) {
    MPI_Request send;
    MPI_Request put;
    long *block = new_block();
    MPI_Win_lock_all(0, win);
    MPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &send);
    MPI_Rput(block, BLOCK, MPI_LONG, peer, 0, BLOCK, MPI_LONG, win, &put);
    MPI_Request_free(&send);
    MPI_Wait(&put, MPI_STATUS_IGNORE);
    free(block);
    MPI_Win_unlock_all(win);
}

SCENARIO(nothing_is_unmapped) {
    MPI_Win_lock_all(0, win);
    SEND(ones);
    munmap(NULL, 4096);
    munmap(MAP_FAILED, 4096);
    MPI_Win_unlock_all(win);
}

SCENARIO(freed_by_a_rank_that_attaches_nothing) {
    // run: window=none
    static long memory[BLOCK];
    MPI_Aint address = (MPI_Aint)memory;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    ON(0, MPI_Win_attach(win, memory, sizeof memory));
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    if (rank == 1) {
        long *block = new_block();
        MPI_Win_lock_all(0, win);
        MPI_Put(block + 8, BLOCK, MPI_LONG, 0, address, BLOCK, MPI_LONG, win); // site: put
        free(block); // expect: error origin-buffer-modified also=put
        MPI_Win_unlock_all(win);
    }
    MPI_Barrier(WORLD);
    ON(0, MPI_Win_detach(win, memory));
    MPI_Win_free(&win);
}

SCENARIO(freed_with_each_of_many_types) {
    // run: window=allocate
    static MPI_Datatype types[TURNS];
    MPI_Win_lock_all(0, win);
    for (MPI_Datatype *type = types; type < types + TURNS; type++) {
        long *block = new_block();
        MPI_Type_contiguous(BLOCK, MPI_LONG, type);
        MPI_Type_commit(type);
        MPI_Put(block + 8, 1, *type, peer, 0, BLOCK, MPI_LONG, win); // site: put
        free(block); // expect: error origin-buffer-modified also=put count=2400
        MPI_Win_flush(peer, win);
    }
    MPI_Win_unlock_all(win);
    for (MPI_Datatype *type = types; type < types + TURNS; type++)
        MPI_Type_free(type);
}

SCENARIO(freed_but_never_used) {
    MPI_Datatype elsewhere;
    long *block = new_block();
    MPI_Aint distance = (MPI_Aint)ones - (MPI_Aint)block;
    MPI_Type_create_hindexed(1, &(int){BLOCK}, &distance, MPI_LONG, &elsewhere);
    MPI_Type_commit(&elsewhere);
    MPI_Win_lock_all(0, win);
    MPI_Put(block, 0, MPI_LONG, peer, 0, 0, MPI_LONG, win);
    MPI_Put(block, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win);
    MPI_Fetch_and_op(block, got, MPI_LONG, peer, 8, MPI_NO_OP, win);
    MPI_Put(block, 1, elsewhere, peer, 0, BLOCK, MPI_LONG, win);
    free(block);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&elsewhere);
}

static void *flush(void *unused) {
    MPI_Win_flush(peer, win);
    return unused;
}

THREADED_SCENARIO(flushed_by_another_thread) {
    pthread_t thread;
    MPI_Win_lock_all(0, win);
    FREED_AFTER(CHECK(!pthread_create(&thread, NULL, flush, NULL) && !pthread_join(thread, NULL)));
    MPI_Win_unlock_all(win);
}

static OWN_FRAME void send_a_local(void) {
    long local[4 * CELLS] = {0};
    SEND(local); // site: local
    __asm__ volatile("" ::"r"(local) : "memory");
}

SCENARIO(function_has_returned) {
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < TURNS; turn++) {
        send_a_local();
        // expect: error origin-buffer-modified also=local count=2400 message="that returned"
        MPI_Win_flush(peer, win);
    }
    MPI_Win_unlock_all(win);
}

static ucontext_t contexts[2];

static void flush_in_coroutine(void) {
    flush(NULL);
}

static OWN_FRAME void send_a_local_and_yield(void) {
    long local[CELLS] = {0};
    SEND(local);
    swapcontext(&contexts[0], &contexts[1]);
}

/* The coroutine's stack lies above the buffer, on the thread's own. */
SCENARIO(flushed_by_a_coroutine) {
    char stack[256 << 10];
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], flush_in_coroutine, 0);
    MPI_Win_lock_all(0, win);
    send_a_local_and_yield();
    MPI_Win_unlock_all(win);
}
