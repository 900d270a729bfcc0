#include "fault.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    if (has_fault("no-start")) {
        fputs("the transport cannot be opened\n", stderr);
        sleep(1); /* Hydra drops what it has not read when a rank exits. */
        _exit(3);
    }
    const char *preloads = getenv("LD_PRELOAD");
    if (dlopen("librmaguard.so", RTLD_LAZY | RTLD_NOLOAD) ||
        (preloads && strstr(preloads, "librmaguard")))
        abort();
    int error = PMPI_Init_thread(argc, argv, required, provided);
    if (has_fault("no-threads"))
        *provided = MPI_THREAD_SERIALIZED;
    return error;
}

int MPI_Finalize(void) {
    if (has_fault("no-end"))
        abort();
    return PMPI_Finalize();
}

/* As on a crowded machine, where making a window takes as long as many barriers. */
int MPI_Barrier(MPI_Comm comm) {
    if (has_fault("slow"))
        usleep(50000);
    return PMPI_Barrier(comm);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                     MPI_Win *win) {
    if (has_fault("slow"))
        usleep(2500000);
    return has_fault("no-window") ? MPI_ERR_WIN
                                  : PMPI_Win_allocate(size, unit, info, comm, base, win);
}
