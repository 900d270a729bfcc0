/* A plug-in that imports the call of extended_library.c. */
#include <mpi.h>

int MPIX_Put_long(const long *value, int target, MPI_Aint cell, MPI_Win win);

int put_long(const long *value, int target, MPI_Aint cell, MPI_Win win);
int put_long(const long *value, int target, MPI_Aint cell, MPI_Win win) {
    return MPIX_Put_long(value, target, cell, win);
}
