/* The setting of the examples that `rmaguard explain` prints. */
#pragma once

#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, peer, a[8], b[8], *base;
static void *memory;
static MPI_Win win = MPI_WIN_NULL, other = MPI_WIN_NULL;
static MPI_Group own_group, peer_group;
static MPI_Datatype type;
static MPI_Request request;
static MPI_Info info;

/* Long enough for the other rank or thread to get ahead on a busy machine. */
static void compute(void) {
    usleep(500000);
}

static void set_up(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &own_group);
    MPI_Group_incl(world, 1, &peer, &peer_group);
    MPI_Info_create(&info);
    MPI_Win_allocate(8 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
}

static void tear_down(void) {
    int finalized;
    MPI_Finalized(&finalized);
    if (finalized)
        return;
    if (other != MPI_WIN_NULL)
        MPI_Win_free(&other);
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    MPI_Finalize();
}
