#include "fixups/window/sync.h"

#include "fixups/window/delegation.h"
#include "fixups/window/trap.h"
#include "mpi/job.h"
#include "util/spin.h"

/* Runs the statement with `peer` set to the host rank of each member that is on this host. */
#define FOR_MEMBERS_HERE(shared, members, statement)                                               \
    for (int i = 0; i < (members)->count; i++) {                                                   \
        int peer = (shared)->segments[(members)->ranks[i]].host_rank;                              \
        if (peer >= 0) {                                                                           \
            statement;                                                                             \
        }                                                                                          \
    }

INLINE int complete_delegated(struct shared_window *shared) {
    return UNLIKELY(load_relaxed(shared->needs_library)) && !shared->spans_hosts
               ? delegation_flush(shared, ALL_TARGETS, true)
               : MPI_SUCCESS;
}

int shared_fence(struct shared_window *shared, int assertion) {
    int error = complete_delegated(shared);
    /* Other hosts may read a segment once its owner is in the library's fence, so the direct
     * operations on it come first. */
    control_barrier(&shared->control);
    if (LIKELY(!shared->spans_hosts))
        return error ? error : progress_now_and_then();
    trap_rearm(shared->trap);
    error = next_layer.Win_fence(assertion, shared->handle);
    /* And a segment has had what other hosts sent only when its owner is out of it. */
    control_barrier(&shared->control);
    return error;
}

/* Where we match posts and starts ourselves, the library is told that it need not. */
static int library_assertion(const struct shared_window *shared, int assertion) {
    return shared->post_tag ? assertion | MPI_MODE_NOCHECK : assertion;
}

static bool needs_token(const struct shared_window *shared, int assertion) {
    return shared->post_tag && !(assertion & MPI_MODE_NOCHECK);
}

int shared_post(struct shared_window *shared, MPI_Group group, int assertion,
                const struct members *origins) {
    int error =
        shared->spans_hosts
            ? next_layer.Win_post(group, library_assertion(shared, assertion), shared->handle)
            : MPI_SUCCESS;
    for (int i = 0; i < origins->count && !error; i++) {
        int origin = origins->ranks[i];
        if (segment_is_here(&shared->segments[origin]))
            control_post(&shared->control, shared->segments[origin].host_rank);
        else if (needs_token(shared, assertion))
            error = send_and_forget(NULL, 0, rank_map_at(&shared->rank_map, origin),
                                    shared->post_tag, job.everyone);
    }
    return error;
}

int shared_start(struct shared_window *shared, MPI_Group group, int assertion,
                 const struct members *targets) {
    trap_rearm(shared->trap);
    int error = MPI_SUCCESS;
    for (int i = 0; i < targets->count && !error; i++) {
        int target = targets->ranks[i];
        if (segment_is_here(&shared->segments[target]))
            control_start(&shared->control, shared->segments[target].host_rank,
                          !(assertion & MPI_MODE_NOCHECK));
        else if (needs_token(shared, assertion))
            error = library.Recv(NULL, 0, MPI_BYTE, rank_map_at(&shared->rank_map, target),
                                 shared->post_tag, job.everyone, MPI_STATUS_IGNORE);
    }
    if (error || !shared->spans_hosts)
        return error;
    return next_layer.Win_start(group, library_assertion(shared, assertion), shared->handle);
}

int shared_complete(struct shared_window *shared, const struct members *targets) {
    int error = complete_delegated(shared);
    if (UNLIKELY(error))
        return error;
    FOR_MEMBERS_HERE(shared, targets, control_complete(&shared->control, peer))
    return shared->spans_hosts ? next_layer.Win_complete(shared->handle) : progress_now_and_then();
}

int shared_wait(struct shared_window *shared, const struct members *origins) {
    int error = shared->spans_hosts ? next_layer.Win_wait(shared->handle) : MPI_SUCCESS;
    unsigned steps = 0;
    if (error == MPI_SUCCESS)
        FOR_MEMBERS_HERE(shared, origins,
                         while (!control_has_completed(&shared->control, peer))
                             protocol_wait(&steps))
    return error;
}

/* The library's test comes last, since once it succeeds its epoch is closed. */
int shared_test(struct shared_window *shared, const struct members *origins, int *done) {
    if (!done)
        return raise_on_window(shared->handle, MPI_ERR_ARG);
    *done = true;
    FOR_MEMBERS_HERE(shared, origins, *done &= control_has_completed(&shared->control, peer))
    if (!*done)
        library_progress();
    return *done && shared->spans_hosts ? next_layer.Win_test(shared->handle, done) : MPI_SUCCESS;
}

/* A get cannot complete before its lock is granted. A lock on oneself is held on return. */
static int await_grants(struct shared_window *shared, int first, int last) {
    int error = MPI_SUCCESS;
    for (int rank = first; rank <= last && !error; rank++) {
        char byte = 0;
        if (!segment_is_here(&shared->segments[rank]) || rank == shared->rank)
            continue;
        error = library.Get(&byte, 1, MPI_BYTE, rank, 0, 1, MPI_BYTE, shared->handle);
        if (error == MPI_SUCCESS)
            error = library.Win_flush(rank, shared->handle);
    }
    return error;
}

int shared_lock_across_hosts(struct shared_window *shared, int target, bool exclusive,
                             int assertion) {
    trap_rearm(shared->trap);
    int error = next_lock(shared->handle, target, exclusive, assertion);
    if (error == MPI_SUCCESS && !(assertion & MPI_MODE_NOCHECK))
        error = target == ALL_TARGETS ? await_grants(shared, 0, shared->size - 1)
                                      : await_grants(shared, target, target);
    observe_direct_access();
    return error;
}

int shared_unlock_with_library(struct shared_window *shared, int target) {
    int error = shared->spans_hosts ? next_unlock(shared->handle, target)
                                    : delegation_flush(shared, target, true);
    if (!shared->spans_hosts)
        unlock_segments(shared, target);
    return error ? error : progress_now_and_then();
}

int shared_flush_with_library(struct shared_window *shared, int target, bool remotely) {
    if (!shared->spans_hosts) {
        int error = delegation_flush(shared, target, remotely);
        return error ? error : progress_now_and_then();
    }
    struct segment *segment = target == ALL_TARGETS ? NULL : &shared->segments[target];
    if (segment && !segment_is_here(segment))
        return next_flush(shared->handle, target, remotely);
    int error = MPI_SUCCESS;
    uint64_t mark = 0;
    if (!segment || backlog_is_pending(&segment->backlog, &mark) ||
        load_relaxed(has_made_unknown_call)) {
        error = next_flush(shared->handle, target, remotely);
        if (segment && remotely && !error)
            backlog_clear(&segment->backlog, mark);
    }
    /* A library that finds nothing to flush may make no progress either. */
    return error ? error : progress_now_and_then();
}

void protocol_wait(unsigned *steps) {
    enum { SPINS_BEFORE_PROGRESS = 128 };
    if (*steps < SPINS_BEFORE_PROGRESS) {
        ++*steps;
        relax_processor();
    } else {
        library_progress();
        sched_yield();
    }
}
