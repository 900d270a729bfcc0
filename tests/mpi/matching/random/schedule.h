/* A random PSCW program, which every rank draws alike from a seed. All ranks here are world ranks.
 *
 * In each step every rank posts, starts, completes and waits, in that order, or leaves some of that
 * for later. No call then depends on a later step, so no schedule can deadlock. */
#pragma once

#include "support/scenario.h"

enum { MAX_WINDOWS = 3, STEPS = 40 };
enum window_kind { ALLOCATED, CREATED, SHARED };

/* Bit r stands for rank r. */
typedef unsigned rank_set;

struct window_plan {
    enum window_kind kind;
    int size;
    int members[MAX_RANKS]; /* in the order of the window's communicator */
};

/* What one rank does in one step. */
struct part {
    rank_set origins, targets;
    bool posts, starts; /* always, if the group has a member */
    bool polls;         /* with MPI_Win_test */
    bool waits_late;    /* only before its next post on the window, or at the end */
    int delay_before_post_us, delay_before_complete_us;
};

struct step {
    int window;
    bool nocheck;
    bool after_barrier;
    struct part parts[MAX_RANKS];
};

struct schedule {
    int window_count;
    struct window_plan windows[MAX_WINDOWS];
    struct step steps[STEPS];
};

enum damage_kind { ADD_ORIGIN, DROP_ORIGIN, ADD_TARGET, DROP_TARGET, DAMAGE_KINDS };

struct damage {
    int step, origin, target;
};

static inline bool has(rank_set set, int member) {
    return set >> member & 1;
}

void draw_schedule(struct schedule *schedule, long seed);
/* Adds one member to one group, or drops one. */
struct damage damage_schedule(struct schedule *schedule, enum damage_kind kind);
