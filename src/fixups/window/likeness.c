#include "fixups/window/likeness.h"

#include "fixups/library/window.h"
#include "fixups/window/common.h"
#include "mpi/info_keys.h"

int likeness_error_class(const struct window *window, enum misuse misuse) {
    enum { SYNC = MPI_ERR_RMA_SYNC, NONE = MPI_SUCCESS };
    /* In the order of enum likeness. The sm component keeps no track of epochs. */
    static const int classes[MISUSES][LIKENESSES] = {
        [MISUSE_WRONG_EPOCH] = {SYNC, SYNC, NONE, SYNC},
        [MISUSE_WRONG_TARGET] = {NONE, NONE, NONE, SYNC},
        [MISUSE_SYNC_WITHOUT_LOCK] = {SYNC, SYNC, NONE, NONE},
        [MISUSE_OUTSIDE_GROUP] = {SYNC, NONE, NONE, SYNC},
        [MISUSE_LOCK_IN_FENCE] = {SYNC, NONE, NONE, SYNC},
        [MISUSE_POST_IN_FENCE] = {SYNC, SYNC, NONE, NONE},
        [MISUSE_FREE_IN_EPOCH] = {SYNC, SYNC, NONE, NONE},
        [MISUSE_NO_LOCKS] = {NONE, NONE, NONE, SYNC},
        [MISUSE_UNMATCHED] = {SYNC, SYNC, SYNC, SYNC},
        [MISUSE_ASSERTION] = {MPI_ERR_ARG, MPI_ERR_ARG, MPI_ERR_ASSERT, MPI_ERR_ASSERT},
        [MISUSE_UNREADABLE_GROUP] = {MPI_ERR_GROUP, MPI_ERR_GROUP, MPI_ERR_GROUP, MPI_ERR_GROUP},
    };
    return classes[misuse][window->shared->likeness];
}

int likeness_attach(struct call_context *call) {
    const struct shared_window *shared = call->window->shared;
    if (call->window->flavor == FLAVOR_DYNAMIC)
        return shared->handle_kind == HANDLE_STAND_IN ? MPI_SUCCESS : pass_on(call);
    return shared->likeness == LIKE_OSC_RDMA && shared->handle_kind == HANDLE_PADDED
               ? raise_on_window(shared->handle, MPI_ERR_RMA_FLAVOR)
               : pass_on(call);
}

/* MPI 4.1 allows the query on an allocated window, but Intel MPI refuses it all the same. */
int likeness_query(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                   MPI_Aint *unit, void *base) {
    const struct shared_window *shared = window->shared;
    if (window->flavor != FLAVOR_SHARED && shared->handle_kind == HANDLE_AS_ASKED)
        return library_implementation.query(window, site, rank, size, unit, base);
    if (window->flavor == FLAVOR_SHARED ||
        (window->flavor != FLAVOR_DYNAMIC && library_has_standard(4, 1) && !library_is("Intel")))
        return shared_query(window, site, rank, size, unit, base);
    return raise_refusal(shared->handle,
                         shared->likeness == LIKE_OSC_SM ? MPI_ERR_WIN : MPI_ERR_RMA_FLAVOR);
}

bool likeness_attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran) {
    return window->shared->handle_kind == HANDLE_AS_ASKED
               ? library_implementation.attribute(window, key, in_c, in_fortran)
               : shared_attribute(window, key, in_c, in_fortran);
}

static void remove_key(MPI_Info info, const char *key) {
    if (*hint_of(info, key).text)
        library.Info_delete(info, key);
}

/* Both of Open MPI's components tell the keys that they were given, and those that they know. */
int likeness_amend_info(struct window *window, MPI_Info info) {
    const struct shared_window *shared = window->shared;
    if (shared->likeness != LIKE_OSC_RDMA || shared->handle_kind != HANDLE_PADDED)
        return MPI_SUCCESS;
    remove_key(info, "blocking_fence");
    if (!shared->names_noncontig)
        remove_key(info, "alloc_shared_noncontig");
    bool has_no_locks = load_relaxed(window->extents.own_no_locks_is_new)
                            ? load_relaxed(window->extents.own_no_locks) != PROMISE_NONE
                            : hint_is_true(info, "no_locks");
    return library.Info_set(info, "no_locks", has_no_locks ? "true" : "false");
}
