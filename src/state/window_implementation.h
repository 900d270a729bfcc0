/* What carries out the calls on a window: the library, or rmaguard's own shared window. Wrappers
 * check and record a call, and leave the rest to this table. fixups/implementations.h chooses it.
 *
 * A function that returns an int gives an MPI error code, which it has raised. Targets are ranks of
 * the window, or ALL_TARGETS. */
#pragma once

#include "state/call_context.h"
#include "state/window.h"

/* Faults of the program's that an implementation may have to refuse, as a library would. */
enum misuse {
    MISUSE_WRONG_EPOCH,  /* the epochs that are open do not allow the call */
    MISUSE_WRONG_TARGET, /* another rank is locked, and not the call's target */
    MISUSE_SYNC_WITHOUT_LOCK,
    MISUSE_OUTSIDE_GROUP, /* the target is not in the start group */
    MISUSE_LOCK_IN_FENCE,
    MISUSE_POST_IN_FENCE,
    MISUSE_FREE_IN_EPOCH,
    MISUSE_NO_LOCKS,  /* a lock by a rank that has given that info key */
    MISUSE_UNMATCHED, /* the call opens an epoch that is open, or closes one that is not */
    MISUSE_ASSERTION, /* the call does not take that assertion */
    MISUSE_UNREADABLE_GROUP,
    MISUSES
};

/* What is known of an operation. A valid one has its epoch, and buffers and types that agree. */
enum operation_status { OPERATION_LACKS_EPOCH, OPERATION_HAS_EPOCH, OPERATION_IS_VALID };

struct window_implementation {
    bool is_ours;        /* so the run is no test of the library's */
    bool is_synchronous; /* a lock is held when it returns, and no flush or unlock ever waits */
    bool mixes_locks;    /* some locks wait for their grant, and others do not */
    bool checks_bounds;  /* it refuses reads outside the window too */

    /* The error class to refuse a call with, or MPI_SUCCESS to carry it out all the same. */
    int (*error_class)(const struct window *window, enum misuse misuse);

    /* Any RMA operation, with any arguments. */
    int (*operate)(struct call_context *call, enum operation_status status);

    /* `members` is NULL only where error_class has let a misuse pass. */
    int (*fence)(struct window *window, int assertion);
    int (*post)(struct window *window, MPI_Group group, int assertion,
                const struct members *members);
    int (*start)(struct window *window, MPI_Group group, int assertion,
                 const struct members *members);
    int (*complete)(struct window *window, const struct members *members);
    int (*wait)(struct window *window, const struct members *members);
    int (*test)(struct window *window, const struct members *members, int *done);

    int (*lock)(struct window *window, int target, bool exclusive, int assertion);
    int (*unlock)(struct window *window, int target);
    int (*flush)(struct window *window, int target, bool remotely);
    int (*sync)(struct window *window);
    /* What a lock or unlock does for memory, in a thread that shares another thread's epoch. */
    int (*sync_for_thread)(struct window *window, int target);
    /* A lock, unlock or flush whose target is no rank of the window, or whose lock type is bad. */
    int (*call_without_target)(struct call_context *call);

    /* MPI_Win_attach and MPI_Win_detach, on a window of any flavour. */
    int (*attach)(struct call_context *call);

    /* MPI_Win_shared_query. */
    int (*query)(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                 MPI_Aint *unit, void *base);
    /* Gives an attribute as C sees it and as Fortran does. False if the library's is right. */
    bool (*attribute)(struct window *window, int key, void **in_c, MPI_Aint *in_fortran);
    /* The next three may be NULL. The first gives where this host's last segment ends, if its page
     * and the gaps before it hold nothing of the program's; or else 0. */
    uintptr_t (*end_of_segments)(const struct window *window);
    /* Corrects what the library's MPI_Win_get_info gave. */
    int (*amend_info)(struct window *window, MPI_Info info);
    /* Before a call on the window that we do not intercept, and before MPI_Win_free. */
    void (*hand_to_library)(struct window *window, bool needs_epoch);

    /* Once the library has freed the handle, or has failed to make one. */
    void (*destroy)(struct window *window);
};

/* What the program gave for a new window. */
struct window_request {
    MPI_Comm comm;
    MPI_Info info;
    MPI_Aint size;
    MPI_Aint unit;
    void *base;
    const struct rank_map *members; /* NULL unless all of them take part in our collective calls */
};

INLINE MPI_Win handle_of(const struct window *window) {
    return (MPI_Win)window->handle;
}

static inline int error_class_of(const struct window *window, enum misuse misuse) {
    return window->implementation->error_class(window, misuse);
}

/* Raises and returns the implementation's error for that misuse, if it has one. */
static inline int refuse(const struct window *window, enum misuse misuse) {
    int error_class = error_class_of(window, misuse);
    return error_class ? raise_on_window(handle_of(window), error_class) : MPI_SUCCESS;
}

/* For a call that the library may hold up until its epoch is granted. */
INLINE struct activity *enter_access(const struct call_context *call, int target) {
    return enter_waiting(call, IN_ACCESS, call->window->id, target);
}
