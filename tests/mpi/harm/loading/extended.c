/* Stands in front of the MPI library as a release of it that has one more window call. */
#include <dlfcn.h>
#include <mpi.h>

int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *out) {
    __typeof__(&PMPI_Group_translate_ranks) next = (__typeof__(next))dlsym(RTLD_NEXT, __func__);
    return next(from, count, ranks, to, out);
}

long MPIX_Put_notify(long a, long b, long c, long d, long e, long f, long g, long h, long i);
long MPIX_Put_notify(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    const long digits[] = {a, b, c, d, e, f, g, h, i};
    long number = 0;
    for (int place = 0; place < 9; place++)
        number = 10 * number + digits[place];
    return number;
}
