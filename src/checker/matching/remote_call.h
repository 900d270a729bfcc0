/* One of a rank's calls, in a form that another rank can compare with its own. */
#pragma once

#include "report/symbols/portable.h"

enum { GROUP_SHOWN = 7 };

/* The first members of a post or start group, as ranks of MPI_COMM_WORLD. */
struct group_brief {
    int32_t count;
    int32_t ranks[GROUP_SHOWN];
};

enum side { SIDE_START, SIDE_POST, SIDES };

static inline enum side opposite(enum side side) {
    return side == SIDE_START ? SIDE_POST : SIDE_START;
}

/* What a collective call on a window is, in four bits: one of the kinds, and a fence's flags. */
enum collective {
    COLLECTIVE_CREATION = 0,
    COLLECTIVE_FENCE = 1,
    COLLECTIVE_SET_INFO = 2,
    COLLECTIVE_FREE = 3,
    COLLECTIVE_KIND = 3,
    COLLECTIVE_NOPRECEDE = 4,
    COLLECTIVE_NOSUCCEED = 8,
};
enum { COLLECTIVE_BITS = 4, COLLECTIVES_REMEMBERED = 64 / COLLECTIVE_BITS };
enum { NOCHECKS_REMEMBERED = 64 };
/* A fence need not wait, so a rank may be a few collective calls past the one that another hangs
 * in. */
enum { COLLECTIVE_SITES = 4 };

struct remote_call {
    uint64_t number; /* which call it was: of the pair, for a start or a post */
    struct portable_site site;
    struct group_brief group;
    uint8_t collective;
    bool nocheck;
};
