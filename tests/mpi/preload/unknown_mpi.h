/* An MPI of no known family, whose handles are neither ints nor pointers to anything. */
#pragma once

#include <stdint.h>

typedef uint64_t handle;

int MPI_Init(int *argc, char ***argv);
int MPI_Get_accumulate(const void *origin, int count, handle type, void *result, int result_count,
                       handle result_type, int rank, intptr_t displacement, int target_count,
                       handle target_type, handle op, handle win);
int MPI_Win_flush_all(handle win);
int MPI_Finalize(void);
