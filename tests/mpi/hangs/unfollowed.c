/* Legal programs that wait in a way that rmaguard does not see begin or end. What it last saw of
 * rank 0 would close a cycle with rank 1. */
#include "hangs/common/waiting.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <unistd.h>

static MPI_Comm with_rank_2;
static void (*unfollowed_call)(void);

static void make_a_communicator(void) {
    MPI_Group group;
    MPI_Comm copy;
    MPI_Comm_group(with_rank_2, &group);
    MPI_Comm_create_group(with_rank_2, group, 1, &copy);
}

static void open_a_file(void) {
    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK(MPI_File_open(with_rank_2, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_close(&file);
}

/* Open MPI lets the later of two waiting threads sleep while the earlier one polls for both. */
static void receive_or_unlock_late(int thread) {
    if (thread == 0) {
        RECEIVE(1);
    } else {
        linger();
        unfollowed_call();
        MPI_Win_unlock(1, win);
    }
}

static void depend_on_a_thread_in(void (*call)(void)) {
    unfollowed_call = call;
    with_rank_2 = pair_of(0, 2);
    if (rank == 0)
        HOLD(1);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        run_threads(2, receive_or_unlock_late);
    } else if (rank == 1) {
        VISIT(1);
        SEND(0);
        CHECK(cells[0] == 1);
    } else {
        dawdle();
        call();
    }
}

THREADED_SCENARIO(thread_that_makes_a_communicator) {
    // run: ranks=3
    depend_on_a_thread_in(make_a_communicator);
}

THREADED_SCENARIO(thread_that_opens_a_file) {
    // run: ranks=3
    depend_on_a_thread_in(open_a_file);
}

static void *send_late(void *unused) {
    dawdle();
    if (rank == 0)
        SEND(0);
    return unused;
}

static bool has_a_third_thread(void) {
    struct stat tasks; /* Linux counts two links, and one for each thread. */
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 4;
}

static void *start_the_sender(void *unused) {
    pthread_t sender;
    while (!has_a_third_thread())
        usleep(100);
    CHECK(pthread_create(&sender, NULL, send_late, NULL) == 0);
    pthread_join(sender, NULL);
    return unused;
}

/* The library's own threads appear at the same time, and those are left out of the proof. */
UNSTARTED_SCENARIO(thread_started_during_init) {
    pthread_t starter;
    int provided = 0;
    CHECK(pthread_create(&starter, NULL, start_the_sender, NULL) == 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    open_window("allocate");
    if (rank == 0)
        RECEIVE(0);
    MPI_Win_fence(0, win);
    pthread_join(starter, NULL);
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    longjmp(recovery, 1);
}

SCENARIO(work_after_jumping_out_of_a_call) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (rank == 0) {
        if (setjmp(recovery) == 0) {
            MPI_Recv(&(long){0}, -1, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(false);
        }
        dawdle_restlessly();
    }
    MPI_Win_fence(0, win);
}

/* The second request gets the handle of the first, a broadcast that rank 1 has yet to join. */
SCENARIO(request_with_a_reused_handle) {
    // run: ranks=3 window=none
    long value = rank == 0, gathered[2];
    MPI_Request request;
    MPI_Comm with_rank_1 = pair_of(0, 1), ring = pair_of(0, 2);
    if (rank != 2)
        MPI_Win_allocate(8, 8, MPI_INFO_NULL, with_rank_1, &cells, &win);
    if (rank != 1)
        MPI_Cart_create(ring, 1, (int[]){2}, (int[]){true}, false, &ring);
    if (rank == 0) {
        MPI_Ibcast(&value, 1, MPI_LONG, 0, with_rank_1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank == 2)
        dawdle();
    if (rank != 1) {
        MPI_Ineighbor_allgather(&one, 1, MPI_LONG, gathered, 1, MPI_LONG, ring, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank != 2)
        MPI_Win_fence(0, win);
    if (rank == 1) {
        MPI_Ibcast(&value, 1, MPI_LONG, 0, with_rank_1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(value == 1);
    }
}
