/* A tool that defines both names of a call, so that it sees Fortran's bindings too. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int inits, fences;

int MPI_Init(int *argc, char ***argv) {
    inits++;
    return NEXT(PMPI_Init)(argc, argv);
}

int MPI_Win_fence(int assertion, MPI_Win win) {
    fences++;
    return NEXT(MPI_Win_fence)(assertion, win);
}

int MPI_Finalize(void) {
    printf("rank: the tool saw %d init and %d fences\n", inits, fences);
    return NEXT(PMPI_Finalize)();
}

int PMPI_Init(int *argc, char ***argv) __attribute__((alias("MPI_Init")));
int PMPI_Win_fence(int assertion, MPI_Win win) __attribute__((alias("MPI_Win_fence")));
int PMPI_Finalize(void) __attribute__((alias("MPI_Finalize")));
