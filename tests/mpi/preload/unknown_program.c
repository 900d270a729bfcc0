#include "preload/unknown_mpi.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const handle wide = 0xfedcba9800000000;
    char result[] = "result";
    MPI_Init(&argc, &argv);
    printf("returned %d\n", MPI_Get_accumulate("origin", 1, wide + 2, result, 3, wide + 4, 5, -6, 7,
                                               wide + 8, wide + 9, wide + 10));
    MPI_Win_flush_all(wide + 10);
    return MPI_Finalize();
}
