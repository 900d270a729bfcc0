/* Tables that have grown far past their usual size lose no race, and make none up. */
// run: checks=races
#include "races/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void open_cells(long count, MPI_Comm comm) {
    MPI_Win_allocate(count * (long)sizeof(long), sizeof(long), MPI_INFO_NULL, comm, &cells, &win);
    for (long i = 0; i < count; i++)
        cells[i] = 0;
}

/* Each table may take most of --race-memory. */
SCENARIO(buffers_of_many_gets) {
    // run: checks=races race-memory=8
    enum { GETS = 30000 };
    static long results[2 * GETS];
    MPI_Win_fence(0, win);
    for (int i = 0; rank == 0 && i < 2 * GETS; i += 2)
        MPI_Get(&results[i], 1, MPI_LONG, 1, 0, 1, MPI_LONG, win); // site: many
    ON(0, READ_INTO(results, 1, 8)); // expect: error result-buffer-accessed with=many
    MPI_Win_fence(0, win);
}

/* Of this rank's mappings of shared memory that are rmaguard's. */
static long resident_kib(void) {
    char line[512];
    long total = 0;
    bool is_ours = false;
    FILE *maps = fopen("/proc/self/smaps", "r");
    while (maps && fgets(line, sizeof line, maps)) {
        if (strchr(line, '-') && strchr(line, '-') < strchr(line, ' '))
            is_ours = strstr(line, "rmaguard") && strstr(line, "(deleted)");
        else if (is_ours && strncmp(line, "Rss:", 4) == 0)
            total += strtol(line + 4, NULL, 10);
    }
    CHECK(maps && fclose(maps) == 0);
    return total;
}

enum { SCATTERED = 150000, LARGE_KIB = 15000, SMALL_KIB = 6000 };

static void scatter(int target) {
    for (long cell = 0; cell < 2L * SCATTERED; cell += 2)
        MPI_Put(ones, 1, MPI_LONG, target, cell, 1, MPI_LONG, win);
}

SCENARIO(memory_is_given_back) {
    // run: checks=races window=none
    open_cells(2L * SCATTERED, WORLD);
    MPI_Win_lock_all(0, win);
    scatter(peer);
    MPI_Win_unlock_all(win);
    MPI_Win_fence(0, win);
    scatter(peer);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Barrier(WORLD);
    CHECK(resident_kib() < SMALL_KIB);
    MPI_Win_free(&win);

    open_cells(2L * SCATTERED, MPI_COMM_SELF); /* Freeing it joins no ranks. */
    MPI_Win_lock_all(0, win);
    scatter(0);
    MPI_Win_unlock_all(win);
    CHECK(resident_kib() > LARGE_KIB);
    MPI_Win_free(&win);
    CHECK(resident_kib() < SMALL_KIB);
}

/* The writer flushes only after every flag has been reset. */
SCENARIO(many_fetched_flags) {
    // run: checks=races window=none
    enum { FLAGS = 1000 };
    open_cells(FLAGS + 1, WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Barrier(WORLD);
    for (int flag = 0; rank == 1 && flag <= FLAGS; flag++)
        MPI_Accumulate(ones, 1, MPI_LONG, 0, flag, 1, MPI_LONG, MPI_SUM, win); // site: raised
    ON(1, MPI_Win_flush(0, win));
    for (int flag = 0; rank == 0 && flag < FLAGS; flag++)
        for (got[0] = 0; !got[0]; MPI_Win_flush(0, win)) {
            MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
            MPI_Fetch_and_op(NULL, got, MPI_LONG, 0, flag, MPI_NO_OP, win);
        }
    for (int flag = 0; rank == 0 && flag < FLAGS; flag++)
        MPI_Put(ones, 1, MPI_LONG, 0, flag, 1, MPI_LONG, win);
    // expect: error race-rma with=raised message="bytes 8000..8007"
    ON(0, MPI_Put(ones, 1, MPI_LONG, 0, FLAGS, 1, MPI_LONG, win));
    MPI_Win_unlock_all(win);
}

/* Rank 1 writes between two messages. Rank 0 ends its receives from that point outwards. */
static void among_receives(int count, int source, int tags) {
    const int turn_at = count - 20;
    MPI_Request *requests = calloc((size_t)count, sizeof(MPI_Request));
    for (int i = 0; rank == 0 && i < count; i++)
        MPI_Irecv(NULL, 0, MPI_INT, source, i % tags, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 1 && i < count; i++) {
        MPI_Send(NULL, 0, MPI_INT, 0, i % tags, WORLD);
        if (i == turn_at)
            TURN(1); // site: between
    }
    for (int i = turn_at; rank == 0 && i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    ON(0, (READ(0, 0), MPI_Win_flush(0, win))); // site: early
    for (int i = turn_at + 1; rank == 0 && i < count; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        TURN(0);
    }
    settle();
    free(requests);
}

SCENARIO(many_receives) {
    // run: checks=races
    // run: checks=races hosts=2 mpi=mpich
    MPI_Win_lock_all(0, win);
    // expect: error race-rma at=early with=between count=3
    among_receives(3000, 1, 3000);
    among_receives(3000, 1, 1);
    among_receives(3000, MPI_ANY_SOURCE, 1);
    MPI_Request unmatched[100];
    for (int i = 0; i < 100; i++)
        MPI_Irecv(NULL, 0, MPI_INT, peer, 0, WORLD, &unmatched[i]);
    for (int i = 0; i < 100; i++) {
        MPI_Cancel(&unmatched[i]);
        MPI_Wait(&unmatched[i], MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(many_receives_after_their_messages) {
    // run: checks=races hosts=2 mpi=mpich
    enum { MESSAGES = 300 };
    MPI_Request requests[MESSAGES];
    MPI_Win_lock_all(0, win);
    TURN(1);
    for (int i = 0; rank == 1 && i < MESSAGES; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    for (const double start = MPI_Wtime(); rank == 0 && MPI_Wtime() < start + 0.5;)
        MPI_Iprobe(1, 2, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    for (int i = 0; rank == 0 && i < MESSAGES; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[i]);
    for (int i = 0; rank == 0 && i < MESSAGES; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    TURN(0);
    MPI_Win_unlock_all(win);
}

/* Rank 0's processor time for one message. */
static double time_per_wildcard(int count, int sender) {
    MPI_Request *requests = calloc((size_t)count, sizeof(MPI_Request));
    for (int i = 0; rank == 0 && i < count; i++)
        MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    const clock_t start = clock();
    for (int i = 0; rank == sender && i < count; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    for (int i = count - 1; rank == 0 && i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    return (double)(clock() - start) / count;
}

/* The sender is on the other host, and then on rank 0's. */
SCENARIO(wildcards_take_linear_time) {
    // run: checks=races ranks=4 hosts=2 mpi=mpich
    // skip: mpich5,mvapich4: the wildcard receives that make this linear could hang there
    for (int sender = 2; sender > 0; sender--) {
        int is_linear = false;
        for (int try = 0; try < 3 && !is_linear; try++) { /* Waiting takes processor time too. */
            double few = time_per_wildcard(1000, sender);
            double many = time_per_wildcard(30000, sender);
            is_linear = many < 3 * few;
            MPI_Bcast(&is_linear, 1, MPI_INT, 0, WORLD);
        }
        CHECK(is_linear);
    }
}

/* With threads a clock is longer, and these are more than the receiver has room for. */
THREADED_SCENARIO(many_unreceived_messages) {
    // run: checks=races mpi=openmpi
    enum { MESSAGES = 110000 };
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 1 && i < MESSAGES; i++) {
        if (i == MESSAGES - 1)
            TURN(1); // site: last
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
    while (rank == 0 && !((volatile long *)cells)[0]) /* A block is too long to give order. */
        MPI_Iprobe(0, 1, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    for (int i = 0; rank == 0 && i < MESSAGES; i++) {
        if (i == MESSAGES - 1)
            ON(0, (READ(0, 0), MPI_Win_flush(0, win))); // expect: error race-rma with=last
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    TURN(0);
    MPI_Win_unlock_all(win);
}

SCENARIO(many_windows_across_hosts) {
    // run: checks=races hosts=2 mpi=mpich window=none
    enum { WINDOWS = 130 };
    MPI_Win all[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        open_cells(CELLS, WORLD);
        all[i] = win;
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    WRITE(0, BLOCK);
    MPI_Win_unlock(0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    WRITE(0, 0); // expect: error race-rma with=itself
    MPI_Win_unlock(0, win);
    for (int i = 0; i < WINDOWS - 1; i++)
        MPI_Win_free(&all[i]);
}

SCENARIO(contents_of_large_buffers_and_windows) {
    // run: checks=races window=none
    enum { LENGTH = 1 << 16, ODD_CELL = LENGTH / 2 + 77 };
    static long origin[LENGTH / 2];
    open_cells(LENGTH, WORLD);
    MPI_Win_fence(0, win);
    for (int cell = 0; cell < 400; cell += 2)
        MPI_Put(ones, 1, MPI_LONG, peer, cell, 1, MPI_LONG, win);
    cells[ODD_CELL] += rank;
    // expect: error nostore-violated ranks=1 message="byte 262760"
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
    // expect: error origin-buffer-modified
    MPI_Put(origin, LENGTH / 2, MPI_LONG, peer, 0, LENGTH / 2, MPI_LONG, win);
    origin[LENGTH / 4 + 77]++;
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
}

/* An exclusive lock orders only the epochs of its own window. */
SCENARIO(locks_of_many_windows_give_no_order) {
    enum { WINDOWS = 60 };
    MPI_Win all[2][WINDOWS];
    for (int i = 0; i < 2 * WINDOWS; i++)
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &all[i % 2][i / 2]);
    MPI_Win_lock_all(0, win);
    TURN(1);                                              // site: before_locks
    while (rank == 0 && !((volatile long *)cells)[BLOCK]) /* A block is too long to give order. */
        MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, all[rank][i]);
        MPI_Get(got, 1, MPI_LONG, 1, 0, 1, MPI_LONG, all[rank][i]);
        MPI_Win_unlock(1, all[rank][i]);
    }
    ON(1, (WRITE(0, BLOCK), MPI_Win_flush(0, win)));
    TURN(0); // expect: error race-rma with=before_locks
    MPI_Win_unlock_all(win);
    for (int i = 0; i < 2 * WINDOWS; i++)
        MPI_Win_free(&all[i % 2][i / 2]);
}
