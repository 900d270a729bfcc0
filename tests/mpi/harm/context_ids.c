/* MPICH has 2,048 context ids for a process's communicators and windows together. */
#include "support/scenario.h"

// run: window=none mpi=mpich
// run: window=none mpi=mpich hosts=2

enum { IDS = 2048, WINDOWS = 40, OURS = 2 };

static int free_ids(void) {
    static MPI_Comm comms[IDS];
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (count < IDS && MPI_Comm_dup(MPI_COMM_SELF, &comms[count]) == MPI_SUCCESS)
        count++;
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
    return count;
}

static void takes_one_each(void (*make)(MPI_Win *)) {
    MPI_Win windows[WINDOWS];
    int before = free_ids();
    for (int i = 0; i < WINDOWS; i++)
        make(&windows[i]);
    CHECK(free_ids() >= before - WINDOWS - OURS);
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&windows[i]);
    CHECK(free_ids() == before);
}

static void make_dynamic(MPI_Win *made) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, made);
}

static void make_allocated(MPI_Win *made) {
    void *base;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, made);
}

static void make_created(MPI_Win *made) {
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, made);
}

static void make_shared(MPI_Win *made) {
    void *base;
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, made); // site: shared
}

SCENARIO(shared_windows) {
    // expect: note shared-not-shareable repaired at=shared across-hosts
    takes_one_each(make_shared);
}

SCENARIO(windows_of_the_library) {
    takes_one_each(make_dynamic);
    takes_one_each(make_allocated);
    takes_one_each(make_created);
}
