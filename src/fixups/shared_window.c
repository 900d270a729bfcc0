#include "fixups/shared_window.h"

#include "base/message.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* What each rank tells all others. */
struct wish {
    MPI_Aint size;
    MPI_Aint unit;
    int host; /* the lowest rank there */
    int noncontig;
};

static int worst_error(int own, MPI_Comm comm) {
    int worst = own;
    library.Allreduce(&own, &worst, 1, MPI_INT, MPI_MAX, comm);
    return worst;
}

static bool asks_for_noncontig(MPI_Info info) {
    char value[8] = "";
    int found = 0;
    if (info != MPI_INFO_NULL)
        library.Info_get(info, "alloc_shared_noncontig", sizeof value - 1, value, &found);
    return found && strcasecmp(value, "true") == 0;
}

static void exchange_wishes(const struct shared_request *request, int rank, struct wish *wishes) {
    struct wish own = {request->size, request->unit, rank, asks_for_noncontig(request->info)};
    library.Bcast(&own.host, 1, MPI_INT, 0, request->host);
    library.Allgather(&own, sizeof own, MPI_BYTE, wishes, sizeof own, MPI_BYTE, request->comm);
}

static size_t round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

/* Gives each rank its offset in its host's block, and each host's lowest rank the block's size. */
static bool lay_out(const struct shared_window *shared, const struct wish *wishes, size_t *offsets,
                    size_t *totals) {
    size_t alignment = shared->noncontig ? (size_t)sysconf(_SC_PAGESIZE) : 1;
    for (int rank = 0; rank < shared->size; rank++) {
        size_t *total = &totals[wishes[rank].host];
        offsets[rank] = round_up(*total, alignment);
        *total = offsets[rank] + (size_t)wishes[rank].size;
        if (*total > PTRDIFF_MAX / 2)
            return false;
    }
    return true;
}

static void explain_shortage(const struct shared_window *shared, size_t bytes, int cause) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    say("MPI_Win_allocate_shared on rank %d needs %zu bytes of shared memory on %s: %s%s",
        shared->rank, bytes, host, strerror(cause),
        cause == ENOSPC ? ". " HOST_MEMORY_FOLDER
                          " is too small: enlarge it (in a container, with --shm-size)"
                        : "");
}

static int map_segments(struct shared_window *shared, const struct wish *wishes, size_t *scratch) {
    size_t *offsets = scratch;
    size_t *totals = scratch + shared->size;
    shared->noncontig = true;
    for (int rank = 0; rank < shared->size; rank++)
        shared->noncontig &= wishes[rank].noncontig != 0;
    if (!lay_out(shared, wishes, offsets, totals))
        return MPI_ERR_NO_MEM;

    const struct wish *own = &wishes[shared->rank];
    size_t bytes = totals[own->host] + LIBRARY_BASE_ALIGNMENT;
    int cause = host_memory_map(&shared->memory, shared->host, bytes, offsets[shared->rank],
                                (size_t)own->size + LIBRARY_BASE_ALIGNMENT);
    if (cause && own->host == shared->rank)
        explain_shortage(shared, bytes, cause);
    if (cause)
        return MPI_ERR_NO_MEM;

    for (int rank = 0, host_rank = 0; rank < shared->size; rank++) {
        bool is_here = wishes[rank].host == own->host;
        shared->segments[rank] =
            (struct segment){.base = is_here ? shared->memory.base + offsets[rank] : NULL,
                             .size = wishes[rank].size,
                             .unit = wishes[rank].unit,
                             .lead = (int)(offsets[rank] % LIBRARY_BASE_ALIGNMENT),
                             .host_rank = is_here ? host_rank++ : -1};
    }
    return MPI_SUCCESS;
}

/* Every rank takes every collective step or none, whoever has the bad argument or no memory. */
static int share_memory(struct shared_window *shared, const struct shared_request *request,
                        int size) {
    struct wish *wishes = calloc((size_t)size, sizeof *wishes);
    size_t *scratch = calloc(2 * (size_t)size, sizeof *scratch);
    bool ready = shared && shared->segments && wishes && scratch;
    int error = request->size < 0    ? MPI_ERR_SIZE
                : request->unit <= 0 ? MPI_ERR_DISP
                : ready              ? MPI_SUCCESS
                                     : MPI_ERR_NO_MEM;
    error = worst_error(error, request->comm);
    if (ready && error == MPI_SUCCESS) {
        exchange_wishes(request, shared->rank, wishes);
        error = worst_error(map_segments(shared, wishes, scratch), request->comm);
    }
    free(wishes);
    free(scratch);
    return error;
}

static int create_handle(struct shared_window *shared, const struct shared_request *request) {
    const struct segment *own = &shared->segments[shared->rank];
    /* The same slack on every rank, so that a same_size hint stays true. */
    int error = onward.Win_create(own->base - own->lead, own->size + LIBRARY_BASE_ALIGNMENT, 1,
                                  request->info, request->comm, &shared->handle);
    if (error == MPI_SUCCESS)
        library.Win_set_name(shared->handle, ""); /* Open MPI names it after its component. */
    return error;
}

int shared_create(const struct shared_request *request, struct shared_window **created) {
    int size = 0;
    library.Comm_size(request->comm, &size);
    MPI_Comm host = request->host;
    struct shared_window *shared = calloc(1, sizeof *shared);
    if (shared) {
        *shared = (struct shared_window){.size = size,
                                         .segments = calloc((size_t)size, sizeof(struct segment)),
                                         .host = host,
                                         .unit_attribute = (int)request->unit,
                                         .flavor_attribute = MPI_WIN_FLAVOR_SHARED};
        library.Comm_rank(request->comm, &shared->rank);
    }
    int refused = share_memory(shared, request, size);
    int error = refused || !shared ? refused : create_handle(shared, request);
    if (error == MPI_SUCCESS) {
        *created = shared;
        return MPI_SUCCESS;
    }
    if (shared)
        shared_destroy(shared);
    else
        library.Comm_free(&host);
    return refused ? raise_on_comm(request->comm, refused) : error;
}

void shared_destroy(struct shared_window *shared) {
    library.Comm_free(&shared->host);
    host_memory_unmap(&shared->memory);
    free(shared->segments);
    free(shared);
}
