/* Jobs that the Python tests of this folder watch from outside. */
#include "support/scenario.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20 };

static int allocate(MPI_Aint size) {
    const int code = MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (code == MPI_SUCCESS)
        memset(cells, 1, (size_t)size);
    return error_class(code);
}

/* For a /dev/shm of 64 MB. Only the last rank asks for too much. */
SCENARIO(too_large) {
    CHECK(allocate(rank == ranks - 1 ? 100 * MEGABYTE : 8) == MPI_SUCCESS);
    printf("rank %d is done\n", rank);
}

/* Together these fit only if each is given back. */
SCENARIO(many_in_turn) {
    for (int i = 0; i < 10; i++) {
        CHECK(allocate(4L * MEGABYTE) == MPI_SUCCESS);
        MPI_Win_free(&win);
    }
    printf("rank %d is done\n", rank);
}

SCENARIO(sparse_arena) {
    struct statvfs before, after;
    CHECK(statvfs("/dev/shm", &before) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_allocate_shared(16L * MEGABYTE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    cells[0] = 1;
    CHECK(statvfs("/dev/shm", &after) == 0);
    CHECK((long)(before.f_bavail - after.f_bavail) * (long)after.f_frsize < 8L * MEGABYTE);
    printf("rank %d is done\n", rank);
}

/* The window fits when it is made, and no longer when it is touched. */
SCENARIO(crowded_out) {
    static const char filler[4096];
    MPI_Win_allocate_shared(4L * MEGABYTE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        FILE *file = fopen("/dev/shm/filler", "w");
        while (file && fwrite(filler, sizeof filler, 1, file) == 1)
            continue;
        memset(cells, 1, 4L * MEGABYTE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(puts_once) {
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    CHECK(cells[peer] == 1);
    printf("rank %d is done\n", rank);
}

typedef int extension(const long *value, int target, MPI_Aint cell, MPI_Win window);

static extension *import_extension(void) {
    return (extension *)dlsym(dlopen("$ORIGIN/libextension_user.so", RTLD_NOW), "put_long");
}

static extension *look_up_extension(void) {
    return (extension *)dlsym(RTLD_DEFAULT, "MPIX_Put_long");
}

/* Rank 1 is slow to serve the put, so that a flush which does not wait for it shows. */
static void put_with_extension(extension *(*find)(void)) {
    open_window("shared");
    MPI_Aint size = 0;
    int unit = 0;
    volatile long *theirs = NULL;
    MPI_Win_shared_query(win, 1, &size, &unit, (void *)&theirs);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        CHECK(find()(&one, 1, 0, win) == MPI_SUCCESS);
        MPI_Win_flush(1, win);
        CHECK(*theirs == 1);
    } else {
        usleep(50000);
    }
    MPI_Win_unlock_all(win);
    CHECK(((int (*)(MPI_Win))dlsym(RTLD_DEFAULT, "MPIX_Win_prepare"))(win) == MPI_SUCCESS);
    printf("rank %d is done\n", rank);
}

SCENARIO(extension_imported_before) {
    if (rank == 0)
        import_extension();
    put_with_extension(import_extension);
}

/* A library that has such a call may get no displacements that rmaguard would have to convert. */
SCENARIO(extension_imported_after_an_allocation) {
    open_window("allocate");
    MPI_Win_lock_all(0, win);
    CHECK(import_extension()(&one, peer, 3, win) == MPI_SUCCESS);
    MPI_Win_unlock_all(win);
    CHECK(settled(3) == 1);
    printf("rank %d is done\n", rank);
}

SCENARIO(extension_imported_inside_an_epoch) {
    put_with_extension(import_extension);
}

SCENARIO(extension_found_by_name) {
    put_with_extension(look_up_extension);
}

/* Rank 0 puts into cell 2 of a rank on its host and of one on another. The former is slow to serve
 * the put, so that a flush which does not wait for it shows. */
SCENARIO(extension_imported_across_hosts) {
    volatile long *theirs = NULL;
    open_window("shared");
    MPI_Win_shared_query(win, 1, &(MPI_Aint){0}, &(int){0}, (void *)&theirs);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank == 1)
        usleep(200000);
    for (int target = 1; rank == 0 && target <= 2; target++) {
        CHECK(import_extension()(&one, target, 2, win) == MPI_SUCCESS);
        MPI_Win_flush(target, win);
        CHECK(theirs[2] == 1);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == 0 && cells[2] == (rank == 1 || rank == 2));
    printf("rank %d is done\n", rank);
}

/* A library that rounds bases down cannot have this window as it is. */
SCENARIO(extension_beside_odd_bases) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Win odd;
    if (MPI_Win_allocate_shared(3 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
                                &cells, &odd) != MPI_SUCCESS)
        return;
    memset(cells, 0, 3 * sizeof *cells);
    MPI_Win_fence(0, odd);
    if (rank == 0)
        CHECK(import_extension()(&one, 3, 2, odd) == MPI_SUCCESS);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, odd);
    CHECK(cells[0] == 0 && cells[1] == 0 && cells[2] == (rank == 3));
    MPI_Win_free(&odd);
    printf("rank %d is done\n", rank);
}

SCENARIO(killed_with_a_window) {
    allocate(16L * MEGABYTE);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d has its window\n", rank);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

SCENARIO(store_to_another_host) {
    MPI_Aint size = 0;
    int unit = 0;
    volatile long *base = NULL;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    gethostname(host, sizeof host - 1);
    printf("rank %d is on %s\n", rank, host);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_shared_query(win, 1, &size, &unit, (void *)&base);
    if (rank == 3)
        *base = 1;
    MPI_Barrier(MPI_COMM_WORLD);
}
