/* One thing that a call or a request needs other ranks to do. */
#pragma once

#include <stdint.h>

enum { ANY_PEER = -1, ANY_TAG = -1 };

enum errand_kind {
    ERRAND_UNSEEN,      /* something that we cannot follow */
    ERRAND_SEND,        /* may be buffered; `mark` is from state/traffic.h */
    ERRAND_SYNCHRONOUS, /* a send that needs its receive */
    ERRAND_RECEIVE,     /* or a probe */
    ERRAND_WILDCARD,    /* a receive with either; `mark` is how many were posted before */
    ERRAND_COLLECTIVE,  /* `mark` is its number on the communicator */
    ERRAND_FINALIZE,
    /* The rest are on a window. */
    ERRAND_MEETING,  /* fence, set_info or free; `mark` is its number on the window */
    ERRAND_POST,     /* the peer's post number `mark` */
    ERRAND_COMPLETE, /* likewise */
    ERRAND_LOCK,     /* on the peer, or ANY_PEER for all; `mark` is an enum grant */
    ERRAND_GATE,     /* another thread's unlock */
};

struct errand {
    uint64_t subject; /* the id of a communicator or window */
    uint64_t mark;
    int32_t peer; /* a rank of MPI_COMM_WORLD; of the window, in an RMA request's */
    int32_t tag;  /* whether a lock is exclusive, or a post's start has NOCHECK */
    uint16_t kind;
    uint16_t call; /* that began it */
};

/* For an errand that the watchdog may read meanwhile. It drops a mixture of two, since their thread
 * has then moved. A whole copy would also stall on loads that are wider than the stores. */
static inline void errand_store(struct errand *to, struct errand errand) {
    __atomic_store_n(&to->subject, errand.subject, __ATOMIC_RELAXED);
    __atomic_store_n(&to->mark, errand.mark, __ATOMIC_RELAXED);
    __atomic_store_n(&to->peer, errand.peer, __ATOMIC_RELAXED);
    __atomic_store_n(&to->tag, errand.tag, __ATOMIC_RELAXED);
    __atomic_store_n(&to->kind, errand.kind, __ATOMIC_RELAXED);
    __atomic_store_n(&to->call, errand.call, __ATOMIC_RELAXED);
}

static inline struct errand errand_load(const struct errand *from) {
    return (struct errand){.subject = __atomic_load_n(&from->subject, __ATOMIC_RELAXED),
                           .mark = __atomic_load_n(&from->mark, __ATOMIC_RELAXED),
                           .peer = __atomic_load_n(&from->peer, __ATOMIC_RELAXED),
                           .tag = __atomic_load_n(&from->tag, __ATOMIC_RELAXED),
                           .kind = __atomic_load_n(&from->kind, __ATOMIC_RELAXED),
                           .call = __atomic_load_n(&from->call, __ATOMIC_RELAXED)};
}
