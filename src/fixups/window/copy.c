#include "fixups/window/copy.h"

#include "fixups/window/protocols.h"
#include "fixups/window/strided.h"
#include "mpi/job.h"
#include "mpi/progress.h"

#include <limits.h>
#include <string.h>

enum { CHUNK = 1 << 30 };

int completed_request(MPI_Request *request) {
    /* A wait for the request is local completion and a way to poll, but will itself do nothing. */
    observe_direct_access();
    progress_now_and_then();
    return request ? library.Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, job.self, request)
                   : MPI_ERR_ARG;
}

static int own_tag(void) {
    static _Atomic unsigned threads;
    static _Thread_local int tag;
    if (!tag)
        tag = 1 + (int)(threads++ % (unsigned)library_highest_tag());
    return tag;
}

/* Gives the data a count that fits an int. The caller frees the type if it has changed. */
static int narrow(struct data *data) {
    if (data->count <= INT_MAX)
        return MPI_SUCCESS;
    MPI_Count chunks = data->count / CHUNK;
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, data->type};
    int error = library.Type_contiguous(CHUNK, data->type, &parts[0]);
    if (error != MPI_SUCCESS)
        return error;
    error = library.Type_create_struct(2, (int[]){(int)chunks, (int)(data->count % CHUNK)},
                                       (MPI_Aint[]){0, chunks * CHUNK * data->known->shape.extent},
                                       parts, &data->type);
    library.Type_free(&parts[0]);
    data->count = 1;
    return error ? error : library.Type_commit(&data->type);
}

/* The one way in MPI 3 to copy any amount, or into a longer layout. */
static int send_to_self(const struct data *to, const struct data *from) {
    struct data source = *from;
    struct data destination = *to;
    int error = narrow(&source);
    if (!error)
        error = narrow(&destination);
    if (!error)
        error = library.Sendrecv(source.address, (int)source.count, source.type, 0, own_tag(),
                                 destination.address, (int)destination.count, destination.type, 0,
                                 own_tag(), job.self, MPI_STATUS_IGNORE);
    if (source.type != from->type)
        library.Type_free(&source.type);
    if (destination.type != to->type)
        library.Type_free(&destination.type);
    return error;
}

int copy_data(const struct data *to, const struct data *from) {
    if (from->bytes == 0)
        return MPI_SUCCESS;
    if (to->flat && from->flat) {
        memmove(to->address, from->address, (size_t)from->bytes);
        return MPI_SUCCESS;
    }
    if (strided_can_walk(to) && strided_can_walk(from)) {
        strided_apply(to, from, NULL, 0);
        return MPI_SUCCESS;
    }
    return send_to_self(to, from);
}
