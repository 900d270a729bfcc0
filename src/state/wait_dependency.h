/* One thing that a call or a request needs other ranks to do. */
#pragma once

#include <stdint.h>

enum { ANY_PEER = -1, ANY_TAG = -1 };

enum dependency_kind {
    DEPENDENCY_UNSEEN,      /* something that we cannot follow */
    DEPENDENCY_SEND,        /* may be buffered; `mark` is from state/traffic.h */
    DEPENDENCY_SYNCHRONOUS, /* a send that needs its receive */
    DEPENDENCY_RECEIVE,     /* or a probe */
    DEPENDENCY_WILDCARD,    /* a receive with ANY_PEER or ANY_TAG; `mark` is traffic.receives */
    DEPENDENCY_COLLECTIVE,  /* `mark` is its number on the communicator */
    DEPENDENCY_FINALIZE,
    /* The kinds below are on a window. */
    DEPENDENCY_WINDOW_COLLECTIVE, /* fence, set_info or free; `mark` is its number on the window */
    DEPENDENCY_POST,              /* the peer's post number `mark` */
    DEPENDENCY_COMPLETE,          /* the peer's complete number `mark` */
    DEPENDENCY_LOCK,              /* on the peer, or ANY_PEER for all; `mark` is an enum grant */
    DEPENDENCY_SERIALISER,        /* another thread's unlock */
};

struct wait_dependency {
    uint64_t subject; /* the id of a communicator or window */
    uint64_t mark;
    int32_t peer; /* a rank of MPI_COMM_WORLD; of the window, in an RMA request's */
    int32_t tag;  /* whether a lock is exclusive, or a post's start has NOCHECK */
    uint16_t kind;
    uint16_t call; /* that began it */
};

/* For a dependency that the watchdog may read meanwhile. The watchdog drops a mixture of two, since
 * their thread has then moved. A whole copy would also stall on loads that are wider than the
 * stores. */
static inline void dependency_store(struct wait_dependency *to, struct wait_dependency dependency) {
    __atomic_store_n(&to->subject, dependency.subject, __ATOMIC_RELAXED);
    __atomic_store_n(&to->mark, dependency.mark, __ATOMIC_RELAXED);
    __atomic_store_n(&to->peer, dependency.peer, __ATOMIC_RELAXED);
    __atomic_store_n(&to->tag, dependency.tag, __ATOMIC_RELAXED);
    __atomic_store_n(&to->kind, dependency.kind, __ATOMIC_RELAXED);
    __atomic_store_n(&to->call, dependency.call, __ATOMIC_RELAXED);
}

static inline struct wait_dependency dependency_load(const struct wait_dependency *from) {
    return (struct wait_dependency){.subject = __atomic_load_n(&from->subject, __ATOMIC_RELAXED),
                                    .mark = __atomic_load_n(&from->mark, __ATOMIC_RELAXED),
                                    .peer = __atomic_load_n(&from->peer, __ATOMIC_RELAXED),
                                    .tag = __atomic_load_n(&from->tag, __ATOMIC_RELAXED),
                                    .kind = __atomic_load_n(&from->kind, __ATOMIC_RELAXED),
                                    .call = __atomic_load_n(&from->call, __ATOMIC_RELAXED)};
}
