/* Buffers that run past the end of their variable, stack frame or heap block. */
#include "support/scenario.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SEND(from, count) MPI_Put(from, count, MPI_LONG, peer, 0, count, MPI_LONG, win)
#define COMBINE(from, count)                                                                       \
    MPI_Accumulate(from, count, MPI_LONG, peer, 0, count, MPI_LONG, MPI_SUM, win)
#define ALONE(call) ((void)(call), MPI_Win_fence(0, win))

enum { COUNT = 24 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker names it */
extern long __start_gathered[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((used, section("gathered"))) static long first = 1, second = 2, third = 3;

SCENARIO(static_variable) {
    // skip: address: the sanitizer finds it first
    static _Alignas(512) int narrow[COUNT];
    static struct { long head[COUNT], tail[COUNT]; } both;
    MPI_Win_fence(0, win);
    ALONE(SEND(narrow, COUNT / 2));
    ALONE(SEND(__start_gathered + 1, 2));
    ALONE(SEND(both.head, 2 * COUNT));
    ALONE(MPI_Get(narrow, CELLS, MPI_LONG, peer, 0, 2, MPI_LONG, win));
    // expect: error buffer-overrun message="192 bytes (24 x MPI_LONG)" message="ends after 96"
    ALONE(SEND(narrow, COUNT));
}

static __attribute__((noinline)) void send_a_local(int count) {
    long local[2] = {0};
    if (count <= 2)
        ALONE(SEND(local, count));
    else
        ALONE(COMBINE(local, count)); // site: local
}

SCENARIO(stack_frame) {
    // skip: address: the sanitizer finds it first
    // expect: error buffer-overrun at=local message="stack frame"
    MPI_Win_fence(0, win);
    send_a_local(2);
    send_a_local(COUNT);
}

SCENARIO(block_of_mpi) {
    // skip: address: the sanitizer finds it first
    long *block = NULL;
    MPI_Alloc_mem(COUNT * sizeof *block, MPI_INFO_NULL, &block);
    MPI_Win_fence(0, win);
    ALONE(SEND(block + 1, COUNT - 1));
    ALONE(SEND(block + 1, COUNT)); // expect: error buffer-overrun message="heap block"
    MPI_Free_mem(block);
}

/* Only the last turn is wrong. */
SCENARIO(heap_blocks) {
    // run: checks=memory
    // skip: address,thread: Valgrind cannot run a sanitised build
    void *blocks[] = {malloc(COUNT * sizeof(long)), calloc(COUNT, sizeof(long)),
                      aligned_alloc(64, COUNT * sizeof(long)),
                      realloc(malloc(8), COUNT * sizeof(long))};
    MPI_Win_fence(0, win);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        for (int count = 1; count <= COUNT + 1; count++)
            ALONE(SEND(blocks[i], count)); // expect: error buffer-overrun count=8
        free(blocks[i]);
    }
}

SCENARIO(whole_blocks_and_pools) {
    // run: checks=memory
    // skip: address,thread: Valgrind cannot run a sanitised build
    long *block = malloc(1);
    MPI_Win_fence(0, win);
    ALONE(SEND(block, (int)(malloc_usable_size(block) / sizeof *block)));
    block = reallocarray(block, CELLS, sizeof *block);
    ALONE(SEND(block, CELLS));
    ALONE(SEND(block + COUNT, COUNT));
    free(block);
    char *line = malloc(12); /* The C library grows it unseen. */
    FILE *text = fmemopen((char[]){"more than twelve\n"}, 17, "r");
    CHECK(text && getline(&line, &(size_t){12}, text) == 17);
    ALONE(SEND(line, 2));
    fclose(text);
    free(line);
}

/* Only the first operation from each place is checked, and none may be taken for another's. */
SCENARIO(many_places) {
    // skip: address: the sanitizer finds it first
    static _Alignas(512) int narrow[2];
#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define UNEVENLY(call) call, call, getpid(), call, getpid(), getpid(), call
    MPI_Win_lock_all(0, win);
    // expect: error buffer-overrun count=2048
    FOUR(FOUR(FOUR(FOUR(UNEVENLY(COMBINE(narrow, 2))))));
    MPI_Win_unlock_all(win);
}

SCENARIO(a_constant_beside_a_literal) {
    // run: checks=memory
    // skip: address: the sanitizer finds it first
    static const int narrow[2] = {1, 2};
    MPI_Win_fence(0, win);
    ALONE(SEND("a literal, which is in no variable", 1));
    ALONE(SEND(narrow, 2)); // expect: error buffer-overrun message="ends after 8"
}
