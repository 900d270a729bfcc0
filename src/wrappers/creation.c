/* Making and freeing windows. */
#include "base/modules.h"
#include "checker/epochs.h"
#include "checker/sharing.h"
#include "model/comm_naming.h"
#include "report/log.h"
#include "report/unchecked.h"
#include "wrappers/verdict.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>
#include <string.h>

struct handle_map live_windows;

/* A window in the making. */
struct birth {
    struct callsite call;
    MPI_Comm comm;
    const struct comm *members; /* NULL unless all of them take part in our collective calls */
    uint64_t id;
    struct ledger *ledger;
};

/* Before the library's call, since other ranks may be out of theirs, and writing, first. */
static struct birth announce(struct callsite call, MPI_Comm handle) {
    struct comm *comm = handle_map_find(&known_comms, (uintptr_t)handle);
    if (!comm && (comm = name_by_agreement(handle)))
        comm->counts_messages = false;
    struct birth birth = {call, handle, comm, comm ? comm->id + ++comm->windows : 0, NULL};
    if (comm && job.confers) {
        board->has_seen_rma = true;
        _Atomic bool *guard = ledgers_enter();
        birth.ledger = ledger_open(birth.id, &comm->roster, comm->rank, job.any_thread_multiple);
        if (birth.ledger)
            birth.ledger->created = call;
        if (birth.ledger && !job.any_thread_multiple)
            check_order(birth.ledger, call, MEETING_CREATION);
        biased_lock_leave(guard);
        mail_collect_all(!host.is_whole_job);
    }
    struct activity *activity = own_activity();
    activity->errands[0] = count_collective(comm, call.call);
    activity->meetings++;
    return birth;
}

INLINE struct birth begin(struct callsite call, MPI_Comm comm) {
    struct birth birth = announce(call, comm);
    enter_at(IN_ERRANDS, call, 0, 1);
    return birth;
}

static int conclude(const struct birth *birth, bool is_tracked, int error) {
    activity_leave(own_activity(), error);
    read_mail(birth->ledger);
    if (!is_tracked)
        CONFER(birth->ledger, ledger_retire(birth->ledger));
    return error;
}

static void destroy(struct guarded *window) {
    lock_table_destroy(&window->model.locks);
    group_cache_destroy(&window->start_groups);
    group_cache_destroy(&window->post_groups);
    roster_release(&window->tokens.roster);
    free(window);
}

static void attach_ledger(struct guarded *window) {
    window->ledger->window = &window->model;
    window->ledger->grants_at_once = is_all_ours(window);
    window->ledger->mixes_locks = window->shared && !is_all_ours(window);
    exposure_prepare(window->ledger, &window->model);
}

static bool track(MPI_Win win, const struct birth *birth, struct shared_window *shared) {
    static const _Atomic bool never;
    struct guarded *window = calloc(1, sizeof *window);
    if (!window)
        return false;
    window->handle = win;
    window->shared = shared;
    window->ledger = birth->ledger;
    window->model.id = birth->id;
    window->model.created = birth->call;
    window->model.may_be_exposed = &never;
    library.Comm_size(birth->comm, &window->model.size);
    library.Comm_rank(birth->comm, &window->model.rank);
    if (birth->members && !shared)
        window->tokens = post_tokens_for(birth->id, &birth->members->roster);
    install_gate(window);
    if (!lock_table_init(&window->model.locks, window->model.size) ||
        !handle_map_insert(&live_windows, (uintptr_t)win, window)) {
        destroy(window);
        return false;
    }
    CONFER(window->ledger, attach_ledger(window));
    if (verdict_fatal_handler() != MPI_ERRORS_ARE_FATAL)
        library.Win_set_errhandler(win, verdict_fatal_handler());
    return true;
}

static int created(const struct birth *birth, const MPI_Win *win, int error) {
    bool is_tracked = error == MPI_SUCCESS && job.active && track(*win, birth, NULL);
    if (error == MPI_SUCCESS && !job.active)
        unchecked_start("unknown",
                        "the program makes windows without MPI_Init, as with MPI_Session_init");
    else if (error == MPI_SUCCESS && !is_tracked)
        log_gap("there was no memory to follow a window");
    else if (error == MPI_SUCCESS && job.confers && !birth->members)
        log_gap("a window reaches into another job, so its epochs are not compared between ranks");
    return conclude(birth, is_tracked, error);
}

/* Returns whether the shared fixup serves the request, and then gives it its host communicator. */
static bool is_ours_to_serve(struct shared_request *request, const struct birth *birth) {
    int ranks = 0;
    int ranks_here = 0;
    if (!birth->members || library.Comm_split_type(request->comm, MPI_COMM_TYPE_SHARED, 0,
                                                   MPI_INFO_NULL, &request->host) != MPI_SUCCESS)
        return false;
    library.Comm_size(request->comm, &ranks);
    library.Comm_size(request->host, &ranks_here);
    bool serve = job.common_fixups & FIXUP_SHARED;
    /* The library may accept buffers that the processor cannot copy. */
    if (serve && ranks_here == ranks)
        serve = !highest_of_all(gpu_runtime_is_loaded(), request->comm);
    if (ranks_here < ranks)
        report_spanning_hosts(birth->call, ranks, ranks_here, serve);
    if (!serve)
        library.Comm_free(&request->host);
    return serve;
}

static int serve(struct shared_request *request, const struct birth *birth, void *base,
                 MPI_Win *win) {
    struct shared_window *shared = NULL;
    int error = shared_create(request, &shared);
    library.Comm_free(&request->host);
    if (error != MPI_SUCCESS)
        return conclude(birth, false, error);
    /* Untracked, it would be taken for the library's. */
    if (!track(shared->handle, birth, shared))
        return raise_on_comm(request->comm, conclude(birth, false, MPI_ERR_NO_MEM));
    memcpy(base, &shared->segments[shared->rank].base, sizeof(void *));
    *win = shared->handle;
    return conclude(birth, true, MPI_SUCCESS);
}

#define CREATION_WRAPPERS(c, unit_type)                                                            \
    int wrap_Win_create##c(void *base, MPI_Aint size, unit_type unit, MPI_Info info,               \
                           MPI_Comm comm, MPI_Win *win) {                                          \
        struct birth birth = begin(CALLSITE(CALL_Win_create##c), comm);                            \
        return created(&birth, win, onward.Win_create##c(base, size, unit, info, comm, win));      \
    }                                                                                              \
    int wrap_Win_allocate##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,          \
                             void *base, MPI_Win *win) {                                           \
        struct birth birth = begin(CALLSITE(CALL_Win_allocate##c), comm);                          \
        return created(&birth, win, onward.Win_allocate##c(size, unit, info, comm, base, win));    \
    }                                                                                              \
    int wrap_Win_allocate_shared##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,   \
                                    void *base, MPI_Win *win) {                                    \
        struct birth birth = begin(CALLSITE(CALL_Win_allocate_shared##c), comm);                   \
        struct shared_request request = {size, unit, info, comm, .has_outputs = base && win};      \
        if (is_ours_to_serve(&request, &birth))                                                    \
            return serve(&request, &birth, base, win);                                             \
        return created(&birth, win,                                                                \
                       onward.Win_allocate_shared##c(size, unit, info, comm, base, win));          \
    }

CREATION_WRAPPERS(, int)
CREATION_WRAPPERS(_c, MPI_Aint)

int wrap_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    struct birth birth = begin(CALLSITE(CALL_Win_create_dynamic), comm);
    return created(&birth, win, onward.Win_create_dynamic(info, comm, win));
}

int wrap_Win_free(MPI_Win *win) {
    struct guarded *window = win ? find_window(*win) : NULL;
    if (!window)
        return onward.Win_free(win);
    struct callsite call = CALLSITE(CALL_Win_free);
    struct ledger *ledger = window->ledger;
    check_closed(&window->model, call);
    CONFER(ledger, close_pairings(ledger, call));
    struct activity *activity = enter_meeting(ledger, window->model.id, call, MEETING_FREE);
    /* It stays known meanwhile: attribute callbacks may ask about it. */
    int error = leave_meeting(ledger, activity, onward.Win_free(win));
    if (error != MPI_SUCCESS)
        return error;
    CONFER(ledger, ledger_retire(ledger));
    handle_map_remove(&live_windows, (uintptr_t)window->handle, window);
    if (window->shared)
        shared_destroy(window->shared);
    destroy(window);
    return MPI_SUCCESS;
}
