/* A window from MPI_Win_allocate_shared that rmaguard serves itself.
 *
 * Each host's ranks share one block of memory. The program's handle is a real window of the
 * library's, which keeps its attributes, name and error handler. On one host that window is empty.
 * Across hosts it covers each rank's segment and carries whatever cannot go directly. */
#pragma once

#include "fixups/shared/control.h"
#include "peers/host_memory.h"

struct segment {
    char *base; /* NULL on another host */
    MPI_Aint size;
    MPI_Aint unit;
    struct fair_lock *lock; /* these two on a one-host window only */
    struct bulk_lock *bulk;
    enum { LOCK_UNCHECKED, LOCK_SHARED, LOCK_EXCLUSIVE } held;
    int host_rank; /* negative on another host */
    int host;      /* an index into host_names */
    int lead;      /* from the base that the library knows to the segment's */
    struct backlog backlog;
};

struct host_name {
    char text[64];
};

struct shared_window {
    struct segment *segments;
    bool spans_hosts;
    announcement *own_announcement;
    MPI_Win handle;
    int size;
    int rank;
    MPI_Comm post_comm; /* MPI_COMM_NULL unless we match posts from other hosts ourselves */
    struct control control;
    struct host_memory memory;
    struct host_name *host_names;
    struct trap *trap; /* made when a rank on another host is first queried */
    bool noncontig;
    /* MPI_Win_get_attr hands out pointers to these. */
    int unit_attribute;
    int flavor_attribute;
};

struct shared_request {
    MPI_Aint size;
    MPI_Aint unit;
    MPI_Info info;
    MPI_Comm comm;
    MPI_Comm host; /* the ranks of `comm` on this host, in order */
    bool has_outputs;
};

/* Collective. On failure the error has been raised on the communicator, on every rank. */
int shared_create(const struct shared_request *request, struct shared_window **created);

/* After the library has freed the handle. */
void shared_destroy(struct shared_window *shared);
