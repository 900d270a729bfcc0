/* The jobs that the tests in this folder run under a bare LD_PRELOAD. */
#include "support/threads.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static void flush_without_a_lock(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_flush_all(win); // site: flush
}

SCENARIO(legal) {
    for (int i = 0; i < 3; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        PUT(peer);
        MPI_Win_unlock(peer, win);
    }
    MPI_Win_fence(0, win);
    printf("rank %d is done\n", rank);
}

SCENARIO(repeated_error) {
    MPI_Win_set_name(win, "halo");
    for (int i = 0; rank == 1 && i < 37; i++)
        flush_without_a_lock(); // site: caller
}

SCENARIO(error_on_two_windows) {
    static const char *const names[] = {"old", "new"};
    for (int i = 0; i < 2; i++) {
        MPI_Win_set_name(win, names[i]);
        flush_without_a_lock();
    }
}

/* With a new window name each time, which a report would like to keep. */
SCENARIO(error_everywhere) {
    for (int i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", rank == 0 ? i : 0);
        MPI_Win_set_name(win, name);
        flush_without_a_lock();
    }
}

SCENARIO(crash) {
    if (rank == 0)
        raise(SIGSEGV);
    pause();
}

SCENARIO(another_rank_crashes_after_an_error) {
    if (rank == 1)
        flush_without_a_lock();
    MPI_Barrier(MPI_COMM_WORLD);
    crash();
}

SCENARIO(null_window) {
    MPI_Win_fence(0, MPI_WIN_NULL);
}

static void check_world_is_fatal(void) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

/* The first window follows an error, and the second draws one that the library lets pass. */
SCENARIO(makes_windows_after_an_error) {
    MPI_Win other;
    MPI_Info info;
    flush_without_a_lock();
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &other);
    MPI_Win_free(&other);
    check_world_is_fatal();
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
    MPI_Win_allocate(64, 1, info, MPI_COMM_WORLD, &(void *){NULL}, &other);
    MPI_Win_free(&other);
    check_world_is_fatal();
    printf("rank %d is done\n", rank);
}

SCENARIO(returns_early) {
    exit(0);
}

SCENARIO(warning) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_sync(win);
}

/* A launcher kills the job when one rank fails, which must not cut off the slower rank. */
SCENARIO(output_after_finalize) {
    if (rank == 0)
        flush_without_a_lock();
    MPI_Win_free(&win);
    MPI_Finalize();
    if (rank == 1)
        sleep(2);
    printf("rank %d is done\n", rank);
}

SCENARIO(library_aborts) {
    if (rank == 0) {
        printf("rank 0 goes on to fail\n");
        PUT(peer); // site: fatal
        printf("rank 0 survived\n");
    }
}

SCENARIO(killed_after_an_error) {
    if (rank == 0) {
        flush_without_a_lock();
        kill(getpid(), SIGKILL);
    }
}

SCENARIO(program_aborts_after_an_error) {
    if (rank == 0) {
        flush_without_a_lock();
        MPI_Abort(MPI_COMM_WORLD, 5);
        pause();
    }
}

SCENARIO(aborts_with_zero) {
    if (rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 0);
    pause();
}

SCENARIO(another_rank_aborts_with_zero) {
    if (rank == 1)
        flush_without_a_lock();
    MPI_Barrier(MPI_COMM_WORLD);
    aborts_with_zero();
}

static void *read_for_ever(void *stream) {
    char line[8];
    return fgets(line, sizeof line, stream);
}

SCENARIO(ends_while_a_thread_reads) {
    int ends[2];
    pthread_t reader;
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    CHECK(stream && pthread_create(&reader, NULL, read_for_ever, stream) == 0);
    for (; ftrylockfile(stream) == 0; usleep(1000))
        funlockfile(stream);
    flush_without_a_lock();
    printf("rank %d is done\n", rank);
}

UNSTARTED_SCENARIO(started_by_a_library) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    open_window("allocate");
    flush_without_a_lock();
}

/* Our window's memory is a file with no name. */
SCENARIO(fails_by_itself) {
    MPI_Win_free(&win);
    MPI_Finalize();
    exit(5);
}

static void check_status_of_a_child(void) {
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        exit(3);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
}

SCENARIO(forks_after_an_error) {
    flush_without_a_lock();
    check_status_of_a_child();
    MPI_Win_free(&win);
    MPI_Finalize();
    check_status_of_a_child();
    printf("rank %d is done\n", rank);
}

static void meet_inside_lock_all(int thread) {
    (void)thread;
    MPI_Win_lock_all(0, win); // site: lock_all
    meet();
    MPI_Win_unlock_all(win);
}

THREADED_SCENARIO(overlapping_threads) {
    if (rank == 0)
        run_threads(2, meet_inside_lock_all);
    printf("rank %d is done\n", rank);
}

SCENARIO(leaves_its_window_to_a_runtime) {
    MPI_Win_lock_all(0, win);
    *(MPI_Win *)dlsym(RTLD_DEFAULT, "runtime_window") = win;
    win = MPI_WIN_NULL;
    printf("rank %d is done\n", rank);
}

UNSTARTED_SCENARIO(only_starts_and_ends) {
    MPI_Init(NULL, NULL);
    puts("rank 0 is done");
}

THREADED_SCENARIO(threaded_put_on_no_window) {
    MPI_Put(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_WIN_NULL);
}

SCENARIO(has_a_runtime_put_twice) {
    *(MPI_Win *)dlsym(RTLD_DEFAULT, "runtime_window") = win;
    MPI_Win_lock_all(0, win);
    MPI_Bcast(&peer, 1, MPI_INT, 0, MPI_COMM_SELF);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    CHECK(cells[3] == 1 && cells[8] == 1 && cells[13] == 1 && cells[11] == 0);
    win = MPI_WIN_NULL;
    printf("rank %d is done\n", rank);
}

SCENARIO(has_a_runtime_take_turns) {
    *(MPI_Win *)dlsym(RTLD_DEFAULT, "runtime_window") = win;
    MPI_Win_lock_all(0, win);
    MPI_Barrier(MPI_COMM_SELF);
    win = MPI_WIN_NULL;
    printf("rank %d is done\n", rank);
}

SCENARIO(uses_a_runtime_s_window) {
    MPI_Win own = *(MPI_Win *)dlsym(RTLD_DEFAULT, "runtime_window");
    MPI_Win_lock_all(0, own);
    printf("rank %d is done\n", rank);
}
