#include "harness/probe.h"

#include "os/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, TAG_NEVER_SENT = 32767 };

struct world world;

double seconds_now(void) {
    return (double)now_ns() / SECOND;
}

bool next_batch(struct batches *batches) {
    double now = seconds_now();
    if (batches->number == 0)
        *batches = (struct batches){.first = 0, .end = 1, .began = now, .last_began = now};
    enum { IS_OVER, IS_SLOW, VOTES };
    int own[VOTES] = {
        [IS_OVER] = batches->number >= 2 && now - batches->began > world.work,
        [IS_SLOW] = batches->number == 0 || now - batches->last_began > world.work / 10,
    };
    int any[VOTES] = {0};
    CALL(Allreduce, own, any, VOTES, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (any[IS_OVER])
        return false;
    uint64_t rounds = (batches->end - batches->first) * (any[IS_SLOW] ? 1 : 4);
    batches->number++;
    batches->first = batches->end;
    batches->end += rounds;
    batches->last_began = seconds_now();
    return true;
}

int partner_of(int rank, int size, int turn) {
    if (turn % 2 == 0)
        return size - 1 - rank;
    return (rank ^ 1) < size ? rank ^ 1 : rank;
}

uint64_t sum_over_ranks(uint64_t own) {
    uint64_t sum = 0;
    CALL(Allreduce, &own, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

MPI_Comm host_comm(void) {
    MPI_Comm host = MPI_COMM_NULL;
    CALL(Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    return host;
}

static size_t whole_lines(size_t bytes) {
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

void *aligned_zeroes(size_t bytes) {
    void *memory = aligned_alloc(CACHE_LINE, whole_lines(bytes));
    if (!memory) {
        skip("a rank has too little memory");
        exit(EXIT_FAILURE);
    }
    return memset(memory, 0, bytes);
}

MPI_Win plain_window(size_t bytes, void *base) {
    MPI_Win win = MPI_WIN_NULL;
    void *memory = NULL;
    CALL(Win_allocate, (MPI_Aint)whole_lines(bytes), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
         &win);
    CALL(Win_set_errhandler, win, MPI_ERRORS_RETURN);
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, world.rank, 0, win);
    memset(memory, 0, bytes);
    CALL(Win_unlock, world.rank, win);
    CALL(Barrier, MPI_COMM_WORLD);
    memcpy(base, &memory, sizeof memory);
    return win;
}

void let_others_run(void) {
    int found = 0;
    POLL(Iprobe, MPI_ANY_SOURCE, TAG_NEVER_SENT, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    sched_yield();
}
