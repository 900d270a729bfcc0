#include "fault.h"

#include <stdint.h>
#include <unistd.h>

/* Both atomics become a get and, a little later, a put. */
static void fetch(uint64_t *value, MPI_Datatype type, int target, MPI_Aint at, MPI_Win win) {
    PMPI_Get(value, 1, type, target, at, 1, type, win);
    PMPI_Win_flush(target, win);
    usleep(500);
}

static int store(uint64_t value, MPI_Datatype type, int target, MPI_Aint at, MPI_Win win) {
    PMPI_Put(&value, 1, type, target, at, 1, type, win);
    return PMPI_Win_flush(target, win);
}

int MPI_Fetch_and_op(const void *operand, void *result, MPI_Datatype type, int target, MPI_Aint at,
                     MPI_Op op, MPI_Win win) {
    if (!has_fault("not-atomic"))
        return PMPI_Fetch_and_op(operand, result, type, target, at, op, win);
    fetch(result, type, target, at, win);
    return store(*(uint64_t *)result + *(const uint64_t *)operand, type, target, at, win);
}

int MPI_Compare_and_swap(const void *next, const void *expected, void *result, MPI_Datatype type,
                         int target, MPI_Aint at, MPI_Win win) {
    if (!has_fault("not-atomic"))
        return PMPI_Compare_and_swap(next, expected, result, type, target, at, win);
    fetch(result, type, target, at, win);
    if (*(uint64_t *)result != *(const uint64_t *)expected)
        return MPI_SUCCESS;
    return store(*(const uint64_t *)next, type, target, at, win);
}

/* The target never answers. */
int MPI_Win_unlock(int target, MPI_Win win) {
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    while (has_local_fault("no-progress") && target != own)
        pause();
    return PMPI_Win_unlock(target, win);
}
