/* A dynamic window over slices of one array, so that an unattached address is still memory. */
#pragma once

#include "arguments/common.h"

/* One page, since Open MPI 4.1 cannot reach two of its registrations in one operation. */
enum { POOL = 512 };
static _Alignas(4096) long pool[POOL];
static MPI_Aint peer_pool;

enum style { BY_FENCE, BY_PSCW, BY_LOCK, BY_LOCK_ALL, STYLES };

#define PUT_AT(index, count) MPI_Put(ones, count, MPI_LONG, peer, at(index), count, MPI_LONG, win)
static const long ones[] = {1, 1, 1, 1, 1, 1, 1, 1};

/* Collective. */
static inline void open_dynamic_window(void) {
    MPI_Aint own = address_of(pool), all[MAX_RANKS];
    MPI_Allgather(&own, 1, MPI_AINT, all, 1, MPI_AINT, MPI_COMM_WORLD);
    peer_pool = all[peer];
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
}

static inline MPI_Aint at(int index) {
    return peer_pool + index * (MPI_Aint)sizeof *pool;
}

static inline void attach(int first, int count) {
    WORKS(MPI_Win_attach(win, &pool[first], count * (MPI_Aint)sizeof *pool));
}

static inline void detach(int first) {
    WORKS(MPI_Win_detach(win, &pool[first]));
}

static inline long pool_sum(void) {
    long sum = 0;
    for (int i = 0; i < POOL; i++)
        sum += pool[i];
    return sum;
}

/* Collective. Opens an epoch on the peer, after what every rank has attached and detached. */
static inline void enter(enum style style) {
    if (style == BY_FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (style == BY_PSCW) {
        MPI_Win_post(group_of((rank + ranks - 1) % ranks), 0, win);
        MPI_Win_start(group_of(peer), 0, win);
    } else if (style == BY_LOCK) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    } else {
        begin();
    }
}

static inline void leave(enum style style) {
    if (style == BY_FENCE) {
        WORKS(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    } else if (style == BY_PSCW) {
        WORKS(MPI_Win_complete(win));
        WORKS(MPI_Win_wait(win));
    } else {
        WORKS(style == BY_LOCK ? MPI_Win_unlock(peer, win) : MPI_Win_unlock_all(win));
    }
    MPI_Barrier(MPI_COMM_WORLD);
}
