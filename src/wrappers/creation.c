/* Making and freeing windows. */
#include "base/modules.h"
#include "checker/epochs.h"
#include "checker/sharing.h"
#include "report/log.h"
#include "report/unchecked.h"
#include "wrappers/verdict.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>
#include <string.h>

struct handle_map live_windows;

static void destroy(struct guarded *window) {
    lock_table_destroy(&window->model.locks);
    group_cache_destroy(&window->start_groups);
    group_cache_destroy(&window->post_groups);
    free(window);
}

static bool track(MPI_Win win, MPI_Comm comm, struct callsite call, struct shared_window *shared) {
    struct guarded *window = calloc(1, sizeof *window);
    if (!window)
        return false;
    window->handle = win;
    window->shared = shared;
    window->model.created = call;
    library.Comm_size(comm, &window->model.size);
    library.Comm_rank(comm, &window->model.rank);
    install_gate(window);
    if (!lock_table_init(&window->model.locks, window->model.size) ||
        !handle_map_insert(&live_windows, (uintptr_t)win, window)) {
        destroy(window);
        return false;
    }
    if (verdict_fatal_handler() != MPI_ERRORS_ARE_FATAL)
        library.Win_set_errhandler(win, verdict_fatal_handler());
    return true;
}

static int created(int error, const MPI_Win *win, MPI_Comm comm, struct callsite call) {
    if (error == MPI_SUCCESS && !job.active)
        unchecked_start("unknown",
                        "the program makes windows without MPI_Init, as with MPI_Session_init");
    if (error == MPI_SUCCESS && job.active && !track(*win, comm, call, NULL))
        log_gap("there was no memory to follow a window");
    return error;
}

/* Whether every member of `comm` is known to take part in a collective call of ours. */
static bool can_confer(MPI_Comm comm) {
    int inter = 0;
    if (!job.active || job.everyone == MPI_COMM_NULL || comm == MPI_COMM_NULL || !comm ||
        library.Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return false;
    if (comm == MPI_COMM_WORLD)
        return true;
    MPI_Group members;
    MPI_Group world;
    MPI_Group outsiders;
    int count = 0;
    library.Comm_group(comm, &members);
    library.Comm_group(job.everyone, &world);
    library.Group_difference(members, world, &outsiders);
    library.Group_size(outsiders, &count);
    if (count > 0)
        library.Group_free(&outsiders);
    library.Group_free(&members);
    library.Group_free(&world);
    return count == 0;
}

/* Returns whether the shared fixup serves the request, and then gives it its host communicator. */
static bool is_ours_to_serve(struct shared_request *request, struct callsite call) {
    int ranks = 0;
    int ranks_here = 0;
    if (!can_confer(request->comm) ||
        library.Comm_split_type(request->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                &request->host) != MPI_SUCCESS)
        return false;
    library.Comm_size(request->comm, &ranks);
    library.Comm_size(request->host, &ranks_here);
    bool serve = job.common_fixups & FIXUP_SHARED;
    /* The library may accept buffers that the processor cannot copy. */
    if (serve && ranks_here == ranks)
        serve = !highest_of_all(gpu_runtime_is_loaded(), request->comm);
    if (ranks_here < ranks)
        report_spanning_hosts(call, ranks, ranks_here, serve);
    if (!serve)
        library.Comm_free(&request->host);
    return serve;
}

static int serve(struct shared_request *request, struct callsite call, void *base, MPI_Win *win) {
    struct shared_window *shared = NULL;
    int error = shared_create(request, &shared);
    library.Comm_free(&request->host);
    if (error != MPI_SUCCESS)
        return error;
    /* Untracked, it would be taken for the library's. */
    if (!track(shared->handle, request->comm, call, shared))
        return raise_on_comm(request->comm, MPI_ERR_NO_MEM);
    memcpy(base, &shared->segments[shared->rank].base, sizeof(void *));
    *win = shared->handle;
    return MPI_SUCCESS;
}

#define CREATION_WRAPPERS(c, unit_type)                                                            \
    int wrap_Win_create##c(void *base, MPI_Aint size, unit_type unit, MPI_Info info,               \
                           MPI_Comm comm, MPI_Win *win) {                                          \
        return created(onward.Win_create##c(base, size, unit, info, comm, win), win, comm,         \
                       CALLSITE(CALL_Win_create##c));                                              \
    }                                                                                              \
    int wrap_Win_allocate##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,          \
                             void *base, MPI_Win *win) {                                           \
        return created(onward.Win_allocate##c(size, unit, info, comm, base, win), win, comm,       \
                       CALLSITE(CALL_Win_allocate##c));                                            \
    }                                                                                              \
    int wrap_Win_allocate_shared##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,   \
                                    void *base, MPI_Win *win) {                                    \
        struct callsite call = CALLSITE(CALL_Win_allocate_shared##c);                              \
        struct shared_request request = {size, unit, info, comm, .has_outputs = base && win};      \
        if (is_ours_to_serve(&request, call))                                                      \
            return serve(&request, call, base, win);                                               \
        return created(onward.Win_allocate_shared##c(size, unit, info, comm, base, win), win,      \
                       comm, call);                                                                \
    }

CREATION_WRAPPERS(, int)
CREATION_WRAPPERS(_c, MPI_Aint)

int wrap_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    return created(onward.Win_create_dynamic(info, comm, win), win, comm,
                   CALLSITE(CALL_Win_create_dynamic));
}

int wrap_Win_free(MPI_Win *win) {
    struct guarded *window = win ? find_window(*win) : NULL;
    if (!window)
        return onward.Win_free(win);
    check_closed(&window->model, CALLSITE(CALL_Win_free));
    /* It stays known meanwhile: attribute callbacks may ask about it. */
    int error = onward.Win_free(win);
    if (error != MPI_SUCCESS)
        return error;
    handle_map_remove(&live_windows, (uintptr_t)window->handle, window);
    if (window->shared)
        shared_destroy(window->shared);
    destroy(window);
    return MPI_SUCCESS;
}
