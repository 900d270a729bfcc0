#include "lifecycle/exit_barrier.h"

#include "mpi/job.h"
#include "transport/host_memory.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static struct host_memory memory;
static _Atomic pid_t *running; /* each rank's process id, until it reaches its exit */
static int host_rank;
static int host_size;

bool exit_barrier_form(void) {
    MPI_Comm host;
    if (library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL,
                                &host) != MPI_SUCCESS)
        return true;
    library.Comm_rank(host, &host_rank);
    library.Comm_size(host, &host_size);
    size_t size = (size_t)host_size * sizeof *running;
    struct host_memory_request request = {size, .own_size = size};
    if (host_memory_map(&memory, host, &request) == 0) {
        running = (_Atomic pid_t *)(void *)memory.base;
        running[host_rank] = getpid();
    }
    int lowest = job.rank;
    library.Allreduce(&job.rank, &lowest, 1, MPI_INT, MPI_MIN, host);
    library.Comm_free(&host);
    return lowest == 0;
}

void exit_barrier_wait(void) {
    if (!running)
        return;
    running[host_rank] = 0;
    for (int rank = 0; rank < host_size; rank++)
        for (pid_t pid = running[rank]; pid && kill(pid, 0) == 0; pid = running[rank])
            poll(NULL, 0, 2);
}
