/* Vector loads, of which the program may use only some lanes. Only the engine sees them. */
// run: checks=memory mpi=mpich
#include "memory/common/accesses.h"

#include <stdlib.h>

#ifdef __x86_64__
#define LOAD_VECTOR(cell, use)                                                                     \
    __asm__ volatile("movupd (%0), %%xmm0;" use " %%xmm0, %%xmm0" ::"r"(&cells[cell])              \
                     : "xmm0", "memory")
#else
#define LOAD_VECTOR(cell, use) exit(77)
#endif

SCENARIO(a_lane_is_discarded_or_used) {
    MPI_Win_fence(0, win);
    PUT_FROM(one, 1);           // site: put
    LOAD_VECTOR(0, "unpcklpd"); // expect: warning race-local with=put hint="whole vector"
    MPI_Barrier(WORLD);
    LOAD_VECTOR(1, "addpd"); // expect: error race-local with=put
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}
