#include "fixups/shared/window.h"

#include "base/arithmetic.h"
#include "base/message.h"
#include "fixups/shared/layout.h"
#include "fixups/shared/trap.h"
#include "model/hints.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* All that creation allocates, got before the ranks agree to go on, so that none drops out later.
 */
struct draft {
    const struct shared_request *request;
    struct shared_window *shared;
    struct wish *wishes;
    struct host_name *names;
    struct layout layout;
};

static uint32_t alignment_wished(MPI_Info info) {
    unsigned long asked = strtoul(hint_of(info, "mpi_minimum_memory_alignment").text, NULL, 10);
    bool is_valid = asked <= UINT32_MAX && (asked & (asked - 1)) == 0;
    return (uint32_t)larger(is_valid ? asked : 0, (uint64_t)sysconf(_SC_PAGESIZE));
}

/* Doubled, since processors fetch lines in pairs. Where it is not known, the largest in use. */
static uint32_t cache_line(void) {
    long bytes = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    return bytes > 0 ? 2 * (uint32_t)bytes : 256;
}

static void exchange_wishes(struct draft *draft) {
    const struct shared_request *request = draft->request;
    struct wish own = {.size = request->size,
                       .unit = request->unit,
                       .alignment = alignment_wished(request->info),
                       .cache_line = cache_line(),
                       .host = draft->shared->rank,
                       .noncontig = hint_is_true(request->info, "alloc_shared_noncontig")};
    library.Bcast(&own.host, 1, MPI_INT, 0, request->host);
    library.Allgather(&own, sizeof own, MPI_BYTE, draft->wishes, sizeof own, MPI_BYTE,
                      request->comm);
}

static struct host_name own_host_name(void) {
    struct host_name name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

static void explain_shortage(size_t bytes, int cause) {
    if (cause == ENOSPC)
        say("MPI_Win_allocate_shared needs %zu bytes on %s, but shared memory is too small: "
            "enlarge " HOST_MEMORY_FOLDER " (in a container, with --shm-size)",
            bytes, own_host_name().text);
    else
        say("MPI_Win_allocate_shared cannot get %zu bytes of shared memory on %s "
            "from " HOST_MEMORY_FOLDER ": %s",
            bytes, own_host_name().text, strerror(cause));
}

static void place_segments(struct draft *draft, char *data) {
    struct shared_window *shared = draft->shared;
    const struct wish *wishes = draft->wishes;
    for (int rank = 0, host_rank = 0, hosts = 0; rank < shared->size; rank++) {
        struct segment *segment = &shared->segments[rank];
        size_t offset = draft->layout.offsets[rank];
        bool is_here = wishes[rank].host == wishes[shared->rank].host;
        segment->base = is_here ? data + offset : NULL;
        segment->size = wishes[rank].size;
        segment->unit = wishes[rank].unit;
        segment->lead = (int)(offset % LIBRARY_BASE_ALIGNMENT);
        segment->host_rank = is_here ? host_rank++ : -1;
        segment->host =
            wishes[rank].host == rank ? hosts++ : shared->segments[wishes[rank].host].host;
        if (!shared->spans_hosts) {
            segment->lock = control_part(&shared->control, rank, PART_LOCK);
            segment->bulk = control_part(&shared->control, rank, PART_BULK);
        }
    }
    shared->own_announcement =
        control_part(&shared->control, shared->control.rank, PART_ANNOUNCEMENT);
}

/* The data comes first, where the mapping's alignment serves it, and the control block after. */
static int map_block(struct draft *draft) {
    struct shared_window *shared = draft->shared;
    struct layout *layout = &draft->layout;
    const struct wish *own = &draft->wishes[shared->rank];
    if (!lay_out(layout, draft->wishes, shared->size, own->host))
        return MPI_ERR_NO_MEM;
    shared->noncontig = layout->noncontig;
    shared->spans_hosts = layout->hosts > 1;
    control_lay_out(&shared->control, layout->cache_line);

    /* A page between them keeps a stray store just past the last segment from breaking a lock. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t control_at = round_up(layout->data_size + LIBRARY_BASE_ALIGNMENT, page) + page;
    size_t bytes = control_at + shared->control.stride * (size_t)shared->control.ranks;
    bool is_last = shared->control.rank == shared->control.ranks - 1;
    size_t own_at = layout->offsets[shared->rank];
    struct host_memory_request wanted = {.size = bytes,
                                         .alignment = layout->alignment,
                                         .own_start = own_at,
                                         .own_size = is_last ? bytes - own_at : (size_t)own->size};
    int cause = host_memory_map(&shared->memory, draft->request->host, &wanted);
    if (cause && own->host == shared->rank)
        explain_shortage(bytes, cause);
    if (cause)
        return MPI_ERR_NO_MEM;
    shared->control.base = shared->memory.base + control_at;
    place_segments(draft, shared->memory.base);
    return MPI_SUCCESS;
}

static void learn_host_names(struct draft *draft) {
    struct shared_window *shared = draft->shared;
    struct host_name own = own_host_name();
    library.Allgather(&own, sizeof own, MPI_BYTE, draft->names, sizeof own, MPI_BYTE,
                      draft->request->comm);
    for (int rank = 0; rank < shared->size; rank++)
        if (draft->wishes[rank].host == rank)
            draft->names[shared->segments[rank].host] = draft->names[rank];
    struct host_name *fewer = realloc(draft->names, (size_t)draft->layout.hosts * sizeof own);
    shared->host_names = fewer ? fewer : draft->names;
    draft->names = NULL;
}

static int begin(struct draft *draft) {
    const struct shared_request *request = draft->request;
    int size = 0;
    int host_size = 0;
    int host_rank = 0;
    library.Comm_size(request->comm, &size);
    library.Comm_size(request->host, &host_size);
    library.Comm_rank(request->host, &host_rank);
    draft->wishes = calloc((size_t)size, sizeof *draft->wishes);
    draft->names = calloc((size_t)size, sizeof *draft->names);
    draft->layout.offsets = calloc(2 * (size_t)size, sizeof *draft->layout.offsets);
    struct shared_window *shared = draft->shared = calloc(1, sizeof *shared);
    if (!shared)
        return MPI_ERR_NO_MEM;
    shared->size = size;
    shared->post_comm = MPI_COMM_NULL;
    shared->unit_attribute = (int)request->unit;
    shared->flavor_attribute = MPI_WIN_FLAVOR_SHARED;
    shared->segments = calloc((size_t)size, sizeof *shared->segments);
    library.Comm_rank(request->comm, &shared->rank);
    if (!draft->wishes || !draft->names || !draft->layout.offsets || !shared->segments ||
        !control_init(&shared->control, host_size, host_rank))
        return MPI_ERR_NO_MEM;
    if (request->size < 0 || request->unit <= 0)
        return request->size < 0 ? MPI_ERR_SIZE : MPI_ERR_DISP;
    return request->has_outputs ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int create_handle(struct shared_window *shared, const struct shared_request *request) {
    const struct segment *own = &shared->segments[shared->rank];
    void *unused = NULL;
    if (!shared->spans_hosts)
        return onward.Win_allocate_shared(0, 1, request->info, request->comm, &unused,
                                          &shared->handle);
    /* MPICH counts posts without regard to their sender, and hangs if one comes an epoch early. */
    if (!library_is_open_mpi()) {
        int refused = library.Comm_split(request->comm, 0, shared->rank, &shared->post_comm);
        if (refused)
            return refused;
    }
    /* The same slack on every rank, so that a same_size hint stays true. */
    int error = onward.Win_create(own->base - own->lead, own->size + LIBRARY_BASE_ALIGNMENT, 1,
                                  request->info, request->comm, &shared->handle);
    if (error == MPI_SUCCESS)
        library.Win_set_name(shared->handle, ""); /* Open MPI names it after its component. */
    return error;
}

int shared_create(const struct shared_request *request, struct shared_window **created) {
    struct draft draft = {.request = request};
    int own_refusal = begin(&draft);
    int refusal = highest_of_all(own_refusal, request->comm);
    if (!own_refusal && !refusal) {
        exchange_wishes(&draft);
        refusal = map_block(&draft);
        if (draft.shared->spans_hosts)
            refusal = highest_of_all(refusal, request->comm);
        if (draft.shared->spans_hosts && !refusal)
            learn_host_names(&draft);
    }
    free(draft.wishes);
    free(draft.names);
    free(draft.layout.offsets);
    refusal = own_refusal ? own_refusal : refusal;
    int error = refusal ? refusal : create_handle(draft.shared, request);
    if (error == MPI_SUCCESS)
        *created = draft.shared;
    else if (draft.shared)
        shared_destroy(draft.shared);
    return refusal ? raise_on_comm(request->comm, refusal) : error;
}

void shared_destroy(struct shared_window *shared) {
    if (shared->post_comm != MPI_COMM_NULL)
        free_token_comm(&shared->post_comm);
    trap_destroy(shared->trap);
    host_memory_unmap(&shared->memory);
    control_destroy(&shared->control);
    free(shared->host_names);
    free(shared->segments);
    free(shared);
}
