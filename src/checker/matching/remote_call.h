/* A rank's account of one of its calls, for another rank to set against its own. */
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
enum meeting {
    MEETING_CREATION = 0,
    MEETING_FENCE = 1,
    MEETING_SET_INFO = 2,
    MEETING_FREE = 3,
    MEETING_KIND = 3,
    MEETING_NOPRECEDE = 4,
    MEETING_NOSUCCEED = 8,
};
enum { MEETING_BITS = 4, MEETINGS_REMEMBERED = 64 / MEETING_BITS, NOCHECKS_REMEMBERED = 64 };
/* A fence need not wait, so a rank may be a few meetings past the one that another hangs in. */
enum { MEETING_SITES = 4 };

struct testimony {
    uint64_t number; /* which call it was: of the pair, for a start or a post */
    struct portable_site site;
    struct group_brief group;
    uint8_t meeting;
    bool nocheck;
};
