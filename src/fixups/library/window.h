/* The window implementation that leaves calls to the library, with the workarounds that it needs.
 */
#pragma once

#include "fixups/library/realignment.h"
#include "mpi/rank_map.h"
#include "state/requests.h"
#include "state/window_implementation.h"

/* A library may count posts without regard to their sender, as MPICH's ch4 device does. A post that
 * comes an epoch early then lets the wrong start go on, and the job hangs or its data is wrong. So
 * we send each post's token ourselves, and tell the library that it need not. */
struct post_tokens {
    int tag;             /* 0 where the library matches posts itself */
    bool skips_own_host; /* whose ranks the shared window matches in memory */
    struct rank_map rank_map;
};

/* Collective. */
struct post_tokens post_tokens_for(const struct window_request *request, bool skips_own_host);

struct workarounds {
    struct post_tokens tokens;
    struct realignment *realignment; /* NULL if the library has the program's own arguments */
};

/* A shared window across hosts uses these functions for whatever cannot go directly. */
INTERNAL const struct window_implementation library_implementation;

/* As implementation_create. */
int library_window_create(struct call_context *call, const struct window_request *request);

/* Gives the window its empty `workarounds`. */
struct workarounds *workarounds_for(struct window *window);

/* After enter_access, which this ends. The operation goes to the library as it is. */
INLINE int pass_operation_on(const struct call_context *call) {
    struct window *window = call->window;
    int target = ARGUMENT_OF(call, int, target);
    const MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    int error = pass_on(call);
    if (request && error == MPI_SUCCESS && window_has_rank(window, target)) {
        request_note((uintptr_t)*request, &(struct wait_dependency){.kind = DEPENDENCY_LOCK,
                                                                    .subject = window->id,
                                                                    .peer = target});
        lock_table_note_grant(&window->locks, target, GRANT_REQUESTED);
    }
    return activity_leave(known_activity, error);
}

/* Before a call that the library has, and that reads from `target`. */
INLINE void note_read_of(const struct call_context *call, int target) {
    if (UNLIKELY(target == call->window->rank) && call->window->on_poll)
        call->window->on_poll(call->id);
}
