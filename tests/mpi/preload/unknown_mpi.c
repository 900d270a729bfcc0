/* Prints what reaches it, so that a test can compare runs with and without rmaguard. */
#include "preload/unknown_mpi.h"

#include <inttypes.h>
#include <stdio.h>

#define PROFILING_NAME(name) extern __typeof__(name) P##name __attribute__((alias(#name)))

int MPI_Init(int *argc, char ***argv) {
    printf("init %d %s\n", *argc, **argv);
    return 0;
}

int MPI_Get_accumulate(const void *origin, int count, handle type, void *result, int result_count,
                       handle result_type, int rank, intptr_t displacement, int target_count,
                       handle target_type, handle op, handle win) {
    printf("get_accumulate %s %d %" PRIx64 " %s %d %" PRIx64 " %d %" PRIdPTR " %d %" PRIx64
           " %" PRIx64 " %" PRIx64 "\n",
           (const char *)origin, count, type, (char *)result, result_count, result_type, rank,
           displacement, target_count, target_type, op, win);
    return count + target_count;
}

int MPI_Win_flush_all(handle win) {
    printf("flush_all %" PRIx64 "\n", win);
    return 0;
}

int MPI_Finalize(void) {
    puts("finalize");
    return 0;
}

PROFILING_NAME(MPI_Init);
PROFILING_NAME(MPI_Get_accumulate);
PROFILING_NAME(MPI_Win_flush_all);
PROFILING_NAME(MPI_Finalize);
