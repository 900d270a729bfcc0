/* Jobs that use sessions or spawn others, for sessions_test.py and spawn_test.py. */
#include "support/scenario.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void flush_without_a_lock(MPI_Win window) {
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_flush_all(window);
}

static MPI_Win allocate_on(MPI_Comm comm, long **memory) {
    MPI_Win window;
    MPI_Win_allocate(2 * sizeof(long), sizeof(long), MPI_INFO_NULL, comm, memory, &window);
    return window;
}

/* Every member adds to the first, in each way of synchronising. */
static void use_and_free(MPI_Win window, MPI_Comm comm, long *memory) {
    int own = 0;
    int members = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &members);
    memory[0] = 0;
    MPI_Win_fence(0, window);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    MPI_Barrier(comm);
    MPI_Group all;
    MPI_Comm_group(comm, &all);
    MPI_Win_post(all, 0, window);
    MPI_Win_start(all, 0, window);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&all);
    CHECK(own != 0 || memory[0] == 3L * members);
    MPI_Win_free(&window);
    printf("rank %d is done\n", own);
}

static void use_a_window_on(MPI_Comm comm) {
    long *memory = NULL;
    MPI_Win window = allocate_on(comm, &memory);
    use_and_free(window, comm, memory);
}

#ifdef MPI_SESSION_NULL
static MPI_Session session;

static MPI_Comm begin_session(void) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void end_session(MPI_Comm comm) {
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

UNSTARTED_SCENARIO(session_with_a_window) {
    MPI_Comm comm = begin_session();
    use_a_window_on(comm);
    end_session(comm);
    exit(0);
}

UNSTARTED_SCENARIO(session_without_a_window) {
    end_session(begin_session());
    exit(0);
}

UNSTARTED_SCENARIO(session_without_exit_handlers) {
    end_session(begin_session());
    _exit(0);
}

UNSTARTED_SCENARIO(session_then_window_of_the_world) {
    MPI_Comm comm = begin_session();
    MPI_Init(NULL, NULL);
    use_a_window_on(MPI_COMM_WORLD);
    end_session(comm);
}

UNSTARTED_SCENARIO(session_then_error_in_the_world) {
    MPI_Comm comm = begin_session();
    MPI_Init(NULL, NULL);
    win = allocate_on(MPI_COMM_WORLD, &cells);
    flush_without_a_lock(win);
    end_session(comm);
}

UNSTARTED_SCENARIO(window_of_a_session_then_init) {
    MPI_Comm comm = begin_session();
    use_a_window_on(comm);
    MPI_Init(NULL, NULL);
    end_session(comm);
}

UNSTARTED_SCENARIO(window_of_a_session_outlives_finalize) {
    MPI_Init(NULL, NULL);
    MPI_Comm comm = begin_session();
    long *memory = NULL;
    MPI_Win window = allocate_on(comm, &memory);
    MPI_Finalize();
    use_and_free(window, comm, memory);
    end_session(comm);
}
#endif

/* Starts two children, through `env` so that the test can set or unset their variables. */
static MPI_Comm spawn(const char *scenario, bool as_two_programs) {
    char *setting = getenv("CHILD_SETTING");
    char *arguments[] = {setting ? setting : (char *)"--", program_invocation_name,
                         (char *)scenario, (char *)"none", NULL};
    char env[] = "/usr/bin/env";
    MPI_Comm children;
    if (as_two_programs)
        MPI_Comm_spawn_multiple(2, (char *[]){env, env}, (char **[]){arguments, arguments},
                                (int[]){1, 1}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL},
                                ranks - 1, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    else
        MPI_Comm_spawn(env, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE);
    return children;
}

static MPI_Comm parents(void) {
    MPI_Comm comm;
    MPI_Comm_get_parent(&comm);
    return comm;
}

static void part_from(MPI_Comm others) {
    MPI_Barrier(others);
    MPI_Comm_disconnect(&others);
}

static void use_a_window_with(MPI_Comm others, bool is_child) {
    MPI_Comm both;
    MPI_Intercomm_merge(others, is_child, &both);
    use_a_window_on(both);
    MPI_Comm_free(&both);
    part_from(others);
}

SCENARIO(legal_child) {
    use_a_window_on(MPI_COMM_WORLD);
    part_from(parents());
}

SCENARIO(spawns_legal_children) {
    part_from(spawn("legal_child", false));
}

SCENARIO(spawns_two_programs) {
    part_from(spawn("legal_child", true));
}

SCENARIO(faulty_child) {
    win = allocate_on(MPI_COMM_WORLD, &cells);
    flush_without_a_lock(win);
    part_from(parents());
}

SCENARIO(spawns_faulty_children) {
    part_from(spawn("faulty_child", false));
}

SCENARIO(child_in_a_common_window) {
    use_a_window_with(parents(), true);
}

SCENARIO(shares_a_window_with_children) {
    use_a_window_with(spawn("child_in_a_common_window", false), false);
}
