/* A runtime that hooks MPI's start and end through the profiling interface. With HAS_SERVER set,
 * it keeps rank 1 for itself, and with HAS_WINDOW it makes a window. */
#include <mpi.h>
#include <stdlib.h>

MPI_Win runtime_window = MPI_WIN_NULL;

static int servers;

int MPI_Init(int *argc, char ***argv) {
    int rank = 0;
    const int error = PMPI_Init(argc, argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (getenv("HAS_WINDOW"))
        PMPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &runtime_window);
    servers = getenv("HAS_SERVER") != NULL;
    if (servers && rank == 1) {
        PMPI_Finalize();
        exit(0);
    }
    return error;
}

int MPI_Comm_size(MPI_Comm comm, int *size) {
    const int error = PMPI_Comm_size(comm, size);
    *size -= comm == MPI_COMM_WORLD ? servers : 0;
    return error;
}

/* The second type may get the first one's handle. */
static void put_pair(int target, int cell, int stride) {
    static const long ones[] = {1, 1};
    MPI_Datatype pair;
    MPI_Request request;
    PMPI_Type_vector(2, 1, stride, MPI_LONG, &pair);
    PMPI_Type_commit(&pair);
    PMPI_Rput(ones, 2, MPI_LONG, target, cell, 1, pair, runtime_window, &request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    PMPI_Type_free(&pair);
}

/* On MPI_COMM_SELF, it asks for puts to the rank in the buffer. */
int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    if (comm != MPI_COMM_SELF)
        return PMPI_Bcast(buffer, count, type, root, comm);
    put_pair(*(int *)buffer, 0, 3);
    put_pair(*(int *)buffer, 8, 5);
    return PMPI_Win_flush_all(runtime_window);
}

/* On MPI_COMM_SELF, it has the ranks take turns to put to one cell. */
int MPI_Barrier(MPI_Comm comm) {
    static const long one = 1;
    int rank = 0;
    if (comm != MPI_COMM_SELF)
        return PMPI_Barrier(comm);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        PMPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    PMPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, runtime_window);
    PMPI_Win_flush(0, runtime_window);
    return rank == 0 ? PMPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD) : MPI_SUCCESS;
}

int MPI_Finalize(void) {
    if (runtime_window != MPI_WIN_NULL) {
        MPI_Win_unlock_all(runtime_window);
        MPI_Win_free(&runtime_window);
    }
    return PMPI_Finalize();
}
