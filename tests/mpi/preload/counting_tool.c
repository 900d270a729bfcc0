/* Another PMPI tool, as a profiler would be. It says which calls it saw. */
#include <mpi.h>
#include <stdio.h>

static int inits, allocations, locks, puts_seen, unlocks, fences, flushes, frees, barriers;

int MPI_Init(int *argc, char ***argv) {
    inits++;
    return PMPI_Init(argc, argv);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                     MPI_Win *win) {
    allocations++;
    return PMPI_Win_allocate(size, unit, info, comm, base, win);
}

int MPI_Win_lock(int type, int rank, int assertion, MPI_Win win) {
    locks++;
    return PMPI_Win_lock(type, rank, assertion, win);
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displacement,
            int target_count, MPI_Datatype target_type, MPI_Win win) {
    puts_seen++;
    return PMPI_Put(origin, count, type, rank, displacement, target_count, target_type, win);
}

int MPI_Win_unlock(int rank, MPI_Win win) {
    unlocks++;
    return PMPI_Win_unlock(rank, win);
}

int MPI_Win_fence(int assertion, MPI_Win win) {
    fences++;
    return PMPI_Win_fence(assertion, win);
}

/* Counts after the call, so that this tool's frame is on the stack of a finding. */
int MPI_Win_flush_all(MPI_Win win) {
    int code = PMPI_Win_flush_all(win);
    flushes++;
    return code;
}

int MPI_Win_free(MPI_Win *win) {
    frees++;
    return PMPI_Win_free(win);
}

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void) {
    printf("tool: init=%d allocate=%d lock=%d put=%d unlock=%d fence=%d flush=%d free=%d "
           "barrier=%d\n",
           inits, allocations, locks, puts_seen, unlocks, fences, flushes, frees, barriers);
    return PMPI_Finalize();
}
