#include "fixups/window/handle.h"

#include "common/unknown_calls.h"
#include "fixups/library/window.h"
#include "mpi/info_keys.h"
#include "mpi/job.h"
#include "os/modules.h"
#include "os/pages.h"
#include "util/arithmetic.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What Open MPI can do depends on the components that the user has chosen. */
static struct components {
    bool makes_shared;
    bool shares_elsewhere;
    bool allocates_with_rdma;
    bool has_unknown_operation; /* whose displacements nobody would convert */
    bool refuses_lone_creation;
} components;

static bool is_made(int error, MPI_Win *win) {
    if (error == MPI_SUCCESS)
        library.Win_free(win);
    return error == MPI_SUCCESS;
}

static void examine_components(void) {
    MPI_Win win = MPI_WIN_NULL;
    void *base = NULL;
    /* A window of one process has no file, and we know the room of only one folder. */
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    components.shares_elsewhere = folder && strcmp(folder, SHM_FOLDER) != 0;
    pthread_mutex_lock(&job.self_mutex);
    components.makes_shared =
        is_made(library.Win_allocate_shared(0, 1, MPI_INFO_NULL, job.self, &base, &win), &win);
    pthread_mutex_unlock(&job.self_mutex);
    /* From version 5 on the sm component comes first. */
    components.allocates_with_rdma =
        library_is("Open MPI 4.") && process_symbol("mca_osc_rdma_component");
    components.has_unknown_operation = library_has_unknown_operation();
}

static const struct components *open_mpi(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_components);
    return &components;
}

static void try_lone_creation(void) {
    static _Alignas(max_align_t) char memory[sizeof(max_align_t)];
    MPI_Win win = MPI_WIN_NULL;
    pthread_mutex_lock(&job.self_mutex);
    components.refuses_lone_creation =
        !is_made(library.Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, job.self, &win), &win);
    pthread_mutex_unlock(&job.self_mutex);
}

static bool needs_stand_in(enum flavor flavor) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!library_is_open_mpi() || flavor == FLAVOR_ALLOCATE || flavor == FLAVOR_SHARED)
        return false;
    pthread_once(&once, try_lone_creation);
    return components.refuses_lone_creation;
}

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool can_be_made(enum flavor flavor, const struct window_request *request) {
    if (needs_stand_in(flavor))
        return open_mpi()->makes_shared;
    /* Open MPI would refuse the lock under which it carries out operations for us. */
    if (request->members->count == 1)
        return !library_is_open_mpi() || !hint_is_true(request->info, "no_locks");
    /* Only whole pages lie alike in every process. */
    return alignment_wished(request->info) <= page_size() &&
           (!library_is_open_mpi() || (open_mpi()->makes_shared && !open_mpi()->shares_elsewhere &&
                                       !open_mpi()->has_unknown_operation));
}

enum obstacle handle_obstacle(enum flavor flavor, const struct window_request *request) {
    return flavor == FLAVOR_SHARED || can_be_made(flavor, request) ? OBSTACLE_NONE
                                                                   : OBSTACLE_LIBRARY;
}

/* Open MPI puts its own state before the first segment, and version 4 leaves that aligned to 8
 * bytes only. Returns the alignment that all segments are moved up to, or 0. */
static size_t shifted_alignment(enum flavor flavor) {
    if (flavor == FLAVOR_ALLOCATE)
        return library_is_open_mpi() ? page_size() : 0;
    bool is_needed = library_is("Open MPI 4.") && job.common_fixups & FIXUP_LIBRARY;
    return is_needed && !open_mpi()->has_unknown_operation ? _Alignof(max_align_t) : 0;
}

/* The size to ask the library for. Open MPI gives an empty allocated segment an address. */
static size_t padded_size(const struct window *window, int rank) {
    size_t size = (size_t)window->shared->segments[rank].size;
    if (window->flavor == FLAVOR_SHARED)
        return size;
    return round_up(library_is_open_mpi() ? larger(size, 1) : size, page_size());
}

/* -1 if all are empty. */
static int last_with_memory(const struct window *window) {
    int rank = window->shared->size - 1;
    while (rank >= 0 && padded_size(window, rank) == 0)
        rank--;
    return rank;
}

/* The sizes stay those that were asked for: Open MPI tells them rounded up to pages. */
static void find_segments(struct shared_window *shared, size_t alignment) {
    for (int rank = 0; rank < shared->size; rank++) {
        struct segment *segment = &shared->segments[rank];
        if (segment->unit > INT_MAX)
            library.Win_shared_query_c(shared->handle, rank, &(MPI_Aint){0}, &(MPI_Aint){0},
                                       &segment->base);
        else
            library.Win_shared_query(shared->handle, rank, &(MPI_Aint){0}, &(int){0},
                                     &segment->base);
        if (!segment->base || !alignment)
            continue;
        if (!shared->lead)
            shared->lead = (MPI_Aint)(alignment - (uintptr_t)segment->base % alignment);
        segment->base += shared->lead;
    }
}

/* Observers keep the arguments as the program gave them. */
static int create_shared(struct call_context *call) {
    struct window *window = call->window;
    struct shared_window *shared = window->shared;
    int last = last_with_memory(window);
    size_t alignment = shared->size > 1 && last >= 0 ? shifted_alignment(window->flavor) : 0;
    struct call_copy copy;
    struct call_context *padded = call_copy(&copy, call);
    padded->id = INFO_OF(call)->is_large ? CALL_Win_allocate_shared_c : CALL_Win_allocate_shared;
    WORD_OF(padded, size) =
        padded_size(window, shared->rank) + (shared->rank == last ? alignment : 0);
    if (alignment)
        WORD_OF(padded, unit) = 1;
    int error = pass_on(padded);
    if (error != MPI_SUCCESS)
        return error;
    shared->handle = *LAST_ARGUMENT(call, MPI_Win *);
    find_segments(shared, alignment);
    if (window->flavor == FLAVOR_SHARED && !alignment)
        return MPI_SUCCESS;
    shared->handle_kind = HANDLE_PADDED;
    /* For an empty segment a library may tell its owner another address than a query does. */
    char *base = NULL;
    memcpy(&base, ARGUMENT_OF(call, void *, allocated), sizeof base);
    shared->segments[shared->rank].base = base = base ? base + shared->lead : NULL;
    memcpy(ARGUMENT_OF(call, void *, allocated), &base, sizeof base);
    if (window->flavor == FLAVOR_ALLOCATE && library_is_open_mpi() &&
        open_mpi()->allocates_with_rdma)
        shared->likeness = LIKE_OSC_RDMA;
    return MPI_SUCCESS;
}

/* Open MPI's components name their windows, but for sm. */
static bool has_name(MPI_Win win) {
    char name[MPI_MAX_OBJECT_NAME] = "";
    library.Win_get_name(win, name, &(int){0});
    return *name;
}

static int create_lone(struct call_context *call, const struct window_request *request) {
    struct window *window = call->window;
    struct shared_window *shared = window->shared;
    MPI_Win *win = LAST_ARGUMENT(call, MPI_Win *);
    int error = MPI_SUCCESS;
    if (needs_stand_in(window->flavor)) {
        workarounds_for(window);
        shared->handle_kind = HANDLE_STAND_IN;
        error =
            library.Win_allocate_shared(0, 1, request->info, request->comm, &(void *){NULL}, win);
    } else {
        error = library_window_create(call, request);
    }
    if (error != MPI_SUCCESS)
        return error;
    shared->handle = *win;
    if (library_is_open_mpi() && has_name(*win))
        shared->likeness = LIKE_OSC_RDMA;
    struct segment *segment = &shared->segments[0];
    segment->base = request->base;
    if (window->flavor == FLAVOR_ALLOCATE)
        memcpy(&segment->base, ARGUMENT_OF(call, void *, allocated), sizeof segment->base);
    if (window->flavor == FLAVOR_DYNAMIC) /* whose displacements are addresses */
        segment->size = INTPTR_MAX;
    return MPI_SUCCESS;
}

int handle_create(struct call_context *call, const struct window_request *request) {
    struct window *window = call->window;
    window->shared->likeness = library_is_open_mpi()       ? LIKE_OSC_SM
                               : library_has_device("ch3") ? LIKE_CH3
                                                           : LIKE_MPICH;
    window->shared->names_noncontig = *hint_of(request->info, "alloc_shared_noncontig").text;
    bool is_lone = window->shared->size == 1 && window->flavor != FLAVOR_SHARED;
    if (!is_lone)
        workarounds_for(window);
    int error = is_lone ? create_lone(call, request) : create_shared(call);
    window->shared->queues_locks =
        window->shared->likeness != LIKE_OSC_RDMA &&
        (window->flavor == FLAVOR_SHARED || window->shared->likeness != LIKE_CH3);
    return error;
}
