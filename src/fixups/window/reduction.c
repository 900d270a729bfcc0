#include "fixups/window/reduction.h"

#include "mpi/job.h"
#include "util/arithmetic.h"

#include <limits.h>

bool library_can_reduce(MPI_Datatype type, MPI_Op op) {
    /* Threads take turns at a communicator's collective calls. This one has no other member. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local MPI_Datatype accepted[REDUCTIONS];
    MPI_Datatype *last = &accepted[reduction_of(op)];
    if (*last == type)
        return true;
    char none[2] = {0};
    pthread_mutex_lock(&mutex);
    if (library.Reduce(&none[0], &none[1], 0, type, op, 0, job.self) == MPI_SUCCESS)
        *last = type;
    pthread_mutex_unlock(&mutex);
    return *last == type;
}

int library_reduce(const struct data *into, const char *from, MPI_Op op) {
    int error = MPI_SUCCESS;
    for (MPI_Count done = 0; done < into->count && !error; done += INT_MAX) {
        int64_t at = done * into->known->shape.extent;
        error = library.Reduce_local(from + at, into->address + at,
                                     (int)smaller((uint64_t)(into->count - done), INT_MAX),
                                     into->type, op);
    }
    return error;
}
