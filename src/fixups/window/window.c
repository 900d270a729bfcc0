#include "fixups/window/window.h"

#include "fixups/library/faults.h"
#include "fixups/window/layout.h"
#include "mpi/info_keys.h"
#include "mpi/job.h"
#include "os/pages.h"
#include "os/stderr.h"
#include "transport/host.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* All that creation allocates, got before the ranks agree to go on, so that none drops out later.
 */
struct draft {
    const struct window_request *request;
    enum flavor flavor;
    MPI_Comm host_comm;
    struct shared_window *shared;
    struct segment_request *requests;
    struct host_name *names;
    struct layout layout;
};

/* The library misplaces the data of a window whose base is not a multiple of this. A window of ours
 * is also longer by it, so that it has room for its lead, and a byte to fetch when it is locked. */
static size_t base_alignment(void) {
    return larger((uint64_t)library_faults.base_alignment, 1);
}

bool shared_may_convert(MPI_Aint size) {
    return (size_t)size % base_alignment() != 0;
}

/* Doubled, since processors fetch lines in pairs. Where it is not known, the largest in use. */
static uint32_t cache_line(void) {
    long bytes = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    return bytes > 0 ? 2 * (uint32_t)bytes : 256;
}

/* A library may keep an allocated window in private memory, and ours is always in /dev/shm. Pages
 * are taken there only when they are touched, so the room that is left does not show what the live
 * windows may yet need. */
static _Atomic uint64_t claimed_bytes;

static bool moves_memory(const struct draft *draft) {
    return draft->flavor == FLAVOR_ALLOCATE && draft->shared->size > 1;
}

/* The library's file also obeys the limit on file size. */
static uint64_t unclaimed_room(void) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t room = shm_folder_room();
    return smaller(room - smaller(room, claimed_bytes), limit.rlim_cur);
}

/* The host's other ranks are taken to have windows like this one. Two pages for each rank cover
 * the padding and the library's own state. A shared window is there whoever serves it. */
static bool claim_room(struct draft *draft) {
    struct shared_window *shared = draft->shared;
    uint64_t ranks = (uint64_t)shared->size;
    uint64_t bytes = draft->layout.data_size + 2 * ranks * draft->layout.alignment;
    uint64_t groups = larger((uint64_t)host.node_size / ranks, 1);
    for (uint64_t rank = 0; moves_memory(draft) && rank < ranks; rank++)
        if (bytes > draft->requests[rank].room / groups)
            return false;
    claimed_bytes += shared->claimed_bytes = bytes * groups;
    return true;
}

static bool exchange_requests(struct draft *draft) {
    const struct window_request *request = draft->request;
    struct segment_request own = {.size = request->size,
                                  .unit = request->unit,
                                  .alignment = (uint32_t)sysconf(_SC_PAGESIZE),
                                  .cache_line = cache_line(),
                                  .small_block = NO_SMALL_BLOCK};
    if (draft->shared->rank == 0 && job.cross_checks && host_has_all(request->members))
        own.small_block = small_block_reserve(draft->shared->size);
    if (moves_memory(draft))
        own.room = unclaimed_room();
    if (draft->shared->spans_hosts) {
        own.alignment = (uint32_t)larger(larger(own.alignment, base_alignment()),
                                         alignment_wished(request->info));
        own.noncontig = hint_is_true(request->info, "alloc_shared_noncontig");
        own.host = draft->shared->rank;
        library.Bcast(&own.host, 1, MPI_INT, 0, draft->host_comm);
    }
    return library.Allgather(&own, sizeof own, MPI_BYTE, draft->requests, sizeof own, MPI_BYTE,
                             request->comm) == MPI_SUCCESS &&
           lay_out(&draft->layout, draft->requests, draft->shared->size, own.host);
}

static struct host_name own_host_name(void) {
    struct host_name name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

/* Before the library's call, which may abort; or succeed, and leave the program to a SIGBUS. */
static void warn_of_small_folder(size_t bytes) {
    static _Atomic bool has_warned;
    uint64_t room = shm_folder_room();
    if (bytes > room && !atomic_exchange(&has_warned, true))
        say("MPI_Win_allocate_shared asks for %zu bytes on %s, and " SHM_FOLDER " has %" PRIu64
            " left, so shared memory is too small for all of it to be used: " SHM_FOLDER_REMEDY,
            bytes, own_host_name().text, room);
}

/* `data` is NULL where the library has the memory. */
static void place_segments(struct draft *draft, char *data) {
    struct shared_window *shared = draft->shared;
    const struct segment_request *requests = draft->requests;
    for (int rank = 0, host_rank = 0, hosts = 0; rank < shared->size; rank++) {
        struct segment *segment = &shared->segments[rank];
        size_t offset = draft->layout.offsets[rank];
        bool is_here = requests[rank].host == requests[shared->rank].host;
        segment->size = requests[rank].size;
        segment->unit = requests[rank].unit;
        segment->direct_copies_at = AT_NO_LOAD_COUNT;
        segment->host_rank = is_here ? host_rank++ : -1;
        segment->host =
            requests[rank].host == rank ? hosts++ : shared->segments[requests[rank].host].host;
        if (data) {
            segment->base = is_here ? data + offset : NULL;
        } else {
            segment->lock = control_part(&shared->control, rank, PART_LOCK);
            segment->bulk = control_part(&shared->control, rank, PART_BULK);
        }
    }
    shared->own_announcement =
        control_part(&shared->control, shared->control.rank, PART_ANNOUNCEMENT);
}

/* Across hosts the data comes first, where the mapping's alignment serves it; its pages come when
 * they are touched. Returns 0 or an errno value, the same on every rank of the host. */
static int map_block(struct draft *draft) {
    struct shared_window *shared = draft->shared;
    const struct layout *layout = &draft->layout;
    struct control *control = &shared->control;
    control_lay_out(control, layout->cache_line);

    /* A page between them keeps a stray store just past the last segment from breaking a lock. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t control_at =
        shared->spans_hosts ? round_up(layout->data_size + base_alignment() + 1, page) + page : 0;
    struct host_memory_request wanted = {
        .size = control_at + control->stride * (size_t)control->ranks,
        .alignment = layout->alignment,
        .own_start = control_at + control->stride * (size_t)control->rank,
        .own_size = control->stride,
        .spare = control_at};
    int cause =
        small_block_attach(&shared->memory, (int)draft->requests[0].small_block, wanted.size)
            ? 0
            : host_memory_map(&shared->memory, draft->host_comm, &wanted);
    if (cause)
        return cause;
    control->base = shared->memory.base + control_at;
    place_segments(draft, shared->spans_hosts ? shared->memory.base : NULL);
    return 0;
}

static void learn_host_names(struct draft *draft) {
    struct shared_window *shared = draft->shared;
    struct host_name own = own_host_name();
    library.Allgather(&own, sizeof own, MPI_BYTE, draft->names, sizeof own, MPI_BYTE,
                      draft->request->comm);
    for (int rank = 0; rank < shared->size; rank++)
        if (draft->requests[rank].host == rank)
            draft->names[shared->segments[rank].host] = draft->names[rank];
    struct host_name *fewer = realloc(draft->names, (size_t)draft->layout.hosts * sizeof own);
    shared->host_names = fewer ? fewer : draft->names;
    draft->names = NULL;
}

/* Returns the error class that this rank would fail with. */
static int begin(struct draft *draft, const struct call_context *call) {
    const struct window_request *request = draft->request;
    size_t size = (size_t)request->members->count;
    int host_size = 0;
    int host_rank = 0;
    library.Comm_size(draft->host_comm, &host_size);
    library.Comm_rank(draft->host_comm, &host_rank);
    draft->requests = calloc(size, sizeof *draft->requests);
    draft->names = calloc(size, sizeof *draft->names);
    draft->layout.offsets = calloc(2 * size, sizeof *draft->layout.offsets);
    struct shared_window *shared = draft->shared = calloc(1, sizeof *shared);
    if (!shared)
        return MPI_ERR_NO_MEM;
    shared->size = (int)size;
    shared->spans_hosts = host_size < shared->size;
    shared->direct_updates_at = AT_NO_LOAD_COUNT;
    shared->size_attribute = request->size;
    shared->unit_attribute = (int)request->unit;
    shared->segments = calloc(size, sizeof *shared->segments);
    library.Comm_rank(request->comm, &shared->rank);
    if (!draft->requests || !draft->names || !draft->layout.offsets || !shared->segments ||
        !control_init(&shared->control, host_size, host_rank))
        return MPI_ERR_NO_MEM;
    if (request->size < 0 || request->unit <= 0)
        return request->size < 0 ? MPI_ERR_SIZE : MPI_ERR_DISP;
    bool lacks_base =
        HAS_ROLE(call, allocated) ? !WORD_OF(call, allocated) : !request->base && request->size > 0;
    return lacks_base || !LAST_ARGUMENT(call, MPI_Win *) ? MPI_ERR_ARG : MPI_SUCCESS;
}

static struct shared_window *finish(struct draft *draft, bool has_succeeded) {
    free(draft->requests);
    free(draft->names);
    free(draft->layout.offsets);
    if (draft->shared && !has_succeeded)
        shared_destroy(draft->shared);
    return has_succeeded ? draft->shared : NULL;
}

static enum obstacle own_obstacle(enum flavor flavor, int refusal) {
    if (refusal)
        return refusal == MPI_ERR_NO_MEM ? OBSTACLE_MEMORY : OBSTACLE_ARGUMENTS;
    enum obstacle loaded = loaded_obstacle();
    bool has_tool = tool_has_window_calls || (flavor != FLAVOR_SHARED && tool_has_creation_calls);
    return !loaded && has_tool ? OBSTACLE_TOOL : loaded;
}

struct shared_window *shared_prepare(const struct call_context *call,
                                     const struct window_request *request,
                                     enum obstacle *obstacle) {
    struct draft draft = {request, call->window->flavor, .host_comm = request->comm};
    enum obstacle own =
        (enum obstacle)larger(*obstacle, own_obstacle(draft.flavor, begin(&draft, call)));
    *obstacle = (enum obstacle)highest_of_all((int)own, request->comm);
    if (own || *obstacle)
        return finish(&draft, false);
    if (!exchange_requests(&draft) || map_block(&draft) != 0)
        *obstacle = OBSTACLE_MEMORY;
    else if (draft.shared->size > 1 && !claim_room(&draft))
        *obstacle = OBSTACLE_ROOM;
    /* Libraries give a lone rank private memory. */
    if (draft.flavor == FLAVOR_SHARED && draft.shared->rank == 0 && draft.shared->size > 1)
        warn_of_small_folder(draft.layout.data_size);
    return finish(&draft, !*obstacle);
}

static int map_across_hosts(struct draft *draft) {
    const struct window_request *request = draft->request;
    int cause = exchange_requests(draft) ? map_block(draft) : ENOMEM;
    if (cause && draft->shared->control.rank == 0)
        say("MPI_Win_allocate_shared cannot get its shared memory on %s: %s", own_host_name().text,
            strerror(cause));
    return highest_of_all(cause, request->comm) || cause ? MPI_ERR_NO_MEM : MPI_SUCCESS;
}

/* The library's shared window on each host would cost a context id more, and MPICH 4.0.2 misplaces
 * the data of a window that overlaps another. */
int shared_allocate(const struct call_context *call, const struct window_request *request,
                    MPI_Comm host_comm, struct shared_window **made) {
    struct draft draft = {request, FLAVOR_SHARED, .host_comm = host_comm};
    int own_refusal = begin(&draft, call);
    int refusal = highest_of_all(own_refusal, request->comm);
    refusal = own_refusal ? own_refusal : refusal;
    if (!refusal)
        refusal = map_across_hosts(&draft);
    if (!refusal) {
        draft.shared->noncontig = draft.layout.noncontig;
        learn_host_names(&draft);
    }
    *made = finish(&draft, !refusal);
    return refusal;
}

void shared_destroy(struct shared_window *shared) {
    claimed_bytes -= shared->claimed_bytes;
    host_memory_unmap(&shared->memory);
    control_destroy(&shared->control);
    free(shared->host_names);
    free(shared->segments);
    free(shared);
}
