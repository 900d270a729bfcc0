/* Stands in front of the MPI library as a release of it with two calls that rmaguard does not know.
 */
#include <dlfcn.h>
#include <mpi.h>

int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *out) {
    __typeof__(&PMPI_Group_translate_ranks) next = (__typeof__(next))dlsym(RTLD_NEXT, __func__);
    return next(from, count, ranks, to, out);
}

/* Like Intel's MPIX_Win_create_notify, it is refused inside an epoch. */
int MPIX_Win_prepare(MPI_Win win);
int MPIX_Win_prepare(MPI_Win win) {
    __typeof__(&PMPI_Win_fence) fence = (__typeof__(fence))dlsym(RTLD_NEXT, "PMPI_Win_fence");
    return fence(MPI_MODE_NOSUCCEED, win);
}

int MPIX_Put_long(const long *value, int target, MPI_Aint cell, MPI_Win win);
int MPIX_Put_long(const long *value, int target, MPI_Aint cell, MPI_Win win) {
    __typeof__(&PMPI_Put) put = (__typeof__(put))dlsym(RTLD_NEXT, "PMPI_Put");
    return put(value, 1, MPI_LONG, target, cell, 1, MPI_LONG, win);
}
