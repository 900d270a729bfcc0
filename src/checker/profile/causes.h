/* Finds whom a call has waited for. Each rank notes, in memory that its host shares, when it last
 * did what others may wait for. The notes have the time of the coarse clock: one that is later than
 * a call's start was made during that call, after the clock had ticked. So a short wait is put down
 * to its cause as often as a tick falls into it, with the length of a tick. */
#pragma once

#include "checker/profile/tables.h"
#include "mpi/rank_map.h"
#include "state/members.h"
#include "util/hash.h"

enum event_kind {
    EVENT_COLLECTIVE, /* its detail is the number of the call, modulo 2 */
    EVENT_POST,
    EVENT_COMPLETE,
    EVENT_SHARED_UNLOCK, /* the detail of these two is the target, or ALL_TARGETS */
    EVENT_EXCLUSIVE_UNLOCK
};

struct event {
    enum event_kind kind;
    int detail;
    uint64_t subject; /* the id of a window or a communicator */
};

/* Collective over job.everyone. Without it, or without shared memory, no cause is found. */
void causes_start(void);

bool causes_host_has_all(const struct rank_map *members);

/* `row` has the call that is to blame: for an unlock, the lock. */
void note_event(struct event event, uint64_t at, struct row *row);

/* This rank was outside MPI for that time, after the call of `row`. */
void note_absence(uint64_t since, uint64_t until, struct row *row);

struct wait {
    struct row *row;
    uint64_t since; /* by the coarse clock */
    uint64_t until;
    const struct rank_map *members;
};

/* Each adds what it finds to the wait's row. `group` may be NULL, for all members. */
void blame_latest(struct wait wait, struct event event, const struct members *group);

/* `needs_little` means that the call would be short if its target made progress. */
void blame_target(struct wait wait, struct event unlock, bool may_need_progress, bool needs_little);
