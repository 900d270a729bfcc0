#include "fault.h"

#include <signal.h>

/* The last fragment of a long message is damaged. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    if (has_fault("torn-message") && count > 65536)
        ((unsigned char *)data)[count - 1] = 0;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    static int calls;
    if (has_local_fault("receive-crash") && ++calls == 100)
        raise(SIGSEGV);
    return PMPI_Waitany(count, requests, index, status);
}
