/* Tells the runner which library it is testing. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    static char banner[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    return MPI_Get_library_version(banner, &length) != MPI_SUCCESS || puts(banner) == EOF;
}
