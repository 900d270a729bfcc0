/* What the ranks of a new window agree on, once the library has made it. */
#pragma once

#include "state/comms.h"
#include "wrappers/wrappers.h"

/* A window in the making. */
struct creation {
    struct callsite call;
    enum flavor flavor;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Aint size;
    MPI_Aint unit;
    void *base;
    const struct comm *members; /* NULL unless all of them take part in our collective calls */
    uint64_t id;
    struct sync_state *sync;
    struct placement placement;
    struct realignment *realignment;
    struct shared_window *shared; /* NULL unless we serve it */
};

/* Collective. */
void exchange_creation_arguments(const struct creation *creation, MPI_Win win,
                                 struct guarded *window);
