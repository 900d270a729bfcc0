/* A window whose operations and synchronisation rmaguard serves.
 *
 * The program's handle is a real window of the library's, which keeps its attributes, name and
 * error handler. On one host that window owns the memory; see handle.h. No library allocates across
 * hosts: there each host's ranks share a block of ours, and the handle covers each rank's segment
 * and carries whatever cannot go directly. */
#pragma once

#include "fixups/window/control.h"
#include "fixups/window/obstacles.h"
#include "state/window_implementation.h"
#include "transport/host_memory.h"

/* No process loads that many objects. */
#define AT_NO_LOAD_COUNT UINT64_MAX

struct segment {
    char *base; /* NULL on another host, and perhaps if it is empty */
    MPI_Aint size;
    MPI_Aint unit;
    _Atomic uint64_t
        direct_copies_at;   /* the load count at which puts and gets are known to be direct */
    struct fair_lock *lock; /* these two on a one-host window only */
    struct bulk_lock *bulk;
    enum { LOCK_UNCHECKED, LOCK_SHARED, LOCK_EXCLUSIVE } held;
    int host_rank; /* negative on another host */
    int host;      /* an index into host_names */
    struct backlog backlog;
};

INLINE bool segment_is_here(const struct segment *segment) {
    return segment->host_rank >= 0;
}

struct host_name {
    char text[64];
};

/* What would have carried out the calls without rmaguard: MPICH's ch4 device or its ch3, or a
 * component of Open MPI. */
enum likeness { LIKE_MPICH, LIKE_CH3, LIKE_OSC_SM, LIKE_OSC_RDMA, LIKENESSES };

/* What the program's handle is, on one host. */
enum handle_kind {
    HANDLE_AS_ASKED,
    HANDLE_PADDED,   /* a shared window with more memory than was asked for */
    HANDLE_STAND_IN, /* an empty one, where the library refuses the window that was asked for */
};

struct shared_window {
    struct segment *segments;
    const _Atomic uint64_t *load_count; /* of objects; see delegation.h */
    _Atomic uint64_t direct_updates_at; /* as direct_copies_at, for accumulates */
    bool spans_hosts;
    _Atomic bool has_library_epoch; /* on one host; see delegation.h */
    announcement *own_announcement;
    MPI_Win handle;
    int size;
    int rank;
    _Atomic uint64_t examined_at;
    _Atomic(enum obstacle) obstacle; /* why this rank's operations go to the library */
    _Atomic bool has_told_of_obstacle;
    struct control control;
    struct host_memory memory;
    struct host_name *host_names;
    struct trap *trap; /* made when a rank on another host is first queried */
    bool noncontig;    /* across hosts only */
    enum likeness likeness;
    bool queues_locks; /* or else a program may count on a shared lock passing one that waits */
    enum handle_kind handle_kind;
    MPI_Aint lead; /* if not 0, the handle's segments start so much earlier, with units of 1 */
    bool names_noncontig;   /* the program's info has that key */
    uint64_t claimed_bytes; /* of /dev/shm */
    /* MPI_Win_get_attr hands out pointers to these. */
    MPI_Aint size_attribute;
    int unit_attribute;
};

/* For one host; collective, before the library makes its window. `obstacle` has this rank's own, if
 * the caller knows of one. Gives NULL on every rank, and the same obstacle, if the window must be
 * left to the library. */
struct shared_window *shared_prepare(const struct call_context *call,
                                     const struct window_request *request, enum obstacle *obstacle);

/* Across hosts the library's window has the program's own base and unit, unless the library would
 * round that base down. Whether this rank's size may lead to that. */
bool shared_may_convert(MPI_Aint size);

/* For several hosts; collective. `host_comm` has this host's ranks in order. Returns an error
 * class, the same on every rank. */
int shared_allocate(const struct call_context *call, const struct window_request *request,
                    MPI_Comm host_comm, struct shared_window **made);

/* After the library has freed the handle, or failed to make one. */
void shared_destroy(struct shared_window *shared);
