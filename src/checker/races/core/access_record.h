/* One access to memory, as the race detector keeps it. An operation makes one at its target and one
 * for each buffer. A load or store of the program's has `issued` equal to `done`. */
#pragma once

#include "checker/races/core/clock.h"
#include "report/symbols/portable.h"
#include "util/arithmetic.h"

enum record_kind {
    RECORD_PUT,
    RECORD_GET,
    RECORD_ACCUMULATE,
    RECORD_LOAD,
    RECORD_STORE,
    /* The kinds below touch no memory, and meet at a window_address instead. */
    RECORD_SHARED_LOCK,
    RECORD_EXCLUSIVE_LOCK,
    RECORD_UPDATE, /* some put or accumulate */
    RECORD_NOPUT,
};

enum record_epoch { IN_FENCE_EPOCH, IN_START_EPOCH, IN_PASSIVE_EPOCH };

enum { LARGEST_FLAG = 16 }; /* in bytes */

enum record_trait {
    MAY_BE_FLAG = 1 << 0,
    SEES_FLAG = 1 << 1, /* its process may have read a flag that it touches */
    IS_SWAP = 1 << 2,
    ASSERTS = 1 << 3,     /* a lock's NOCHECK, or an accumulate's same_op */
    HAS_RESULT = 1 << 8,  /* in a start epoch, where only that shows it has reached its target */
    OF_MESSAGE = 1 << 10, /* a load or store that is a message's or a collective call's buffer */
    /* What its window's accumulate_ordering leaves out. */
    LACKS_WRITE_AFTER_WRITE = 1 << 11,
    LACKS_READ_AFTER_WRITE = 1 << 12,
    LACKS_WRITE_AFTER_READ = 1 << 13,
    /* Across hosts, the lock of its target that an operation had, unless that had NOCHECK. */
    UNDER_LOCK = 1 << 16,
    UNDER_EXCLUSIVE_LOCK = 1 << 17, /* besides UNDER_LOCK */
    /* Two traits that only serve hints. */
    FLUSHED_LOCALLY = 1 << 4,
    FOLLOWS_GET = 1 << 5, /* a put that writes back what a get has just read */
    /* Traits for the program's loads and stores. */
    POLLS_STORES = 1 << 6,    /* a fetch that may be waiting for its target's store */
    FOLLOWS_FETCH = 1 << 9,   /* a load or store of a flag that its process has fetched */
    IS_SAMPLED = 1 << 14,     /* by a watchpoint, so the accesses around it are not known */
    MAY_SKIP_LANES = 1 << 15, /* a vector load that may not use all that it loads */
    BY_PROGRAM = 1 << 7,      /* a load or store that is no operation's buffer */
};

/* A portable site without its module's name. */
struct site_code {
    uint32_t module;
    uint32_t offset;
    uint32_t stack;
    uint16_t call;
    uint16_t is_python;
};

/* Accesses of one class conflict with the same others. The struct has no padding. */
struct access_class {
    uint64_t window;
    int32_t rank; /* in MPI_COMM_WORLD */
    uint16_t clock_index;
    uint8_t kind;
    uint8_t epoch;
    uint8_t reduction; /* this and the next two for an accumulate */
    uint8_t element;
    uint16_t phase; /* its address, modulo its element's size; with FOLLOWS_GET, a part of the get's
                       stack id */
    uint32_t traits;
};

enum { LAG_BITS = 11, MOST_LAG = (1 << LAG_BITS) - 1, KNOWLEDGE_BITS = 21 };

struct access_record {
    struct access_class access_class;
    struct site_code site;
    tick time;         /* of its completion, at its clock index */
    uint32_t exposure; /* in a start epoch, the number of its target's post */
    int32_t went_to;   /* its operation's target, as a rank of its window */
    uint32_t thread;
    /* These five only serve to tell a race's cause. */
    int16_t flushed_instead; /* another rank that was flushed in vain meanwhile, or negative */
    uint16_t completed_by;   /* an enum call */
    uint32_t completed_at;   /* an id in stack_table.h; 0 if no call has completed it */
    uint32_t lag : LAG_BITS; /* from the time of its issue to `time`, or the most that fits */
    uint32_t knowledge : KNOWLEDGE_BITS; /* the sum of the other times of its issue clock */
    uint64_t issued;                     /* these two in its process's steps */
    uint64_t done;
    struct clock_snapshot *issue_clock; /* when it was issued; NULL where that is not kept */
};

struct address_range {
    uint64_t first; /* addresses in the process that has the memory */
    uint64_t end;
};

/* Where threads or tasks share a clock index, its times put them in an order that may be false. */
struct index_share {
    tick since;    /* earlier times are another's; 0 if there is no other */
    tick acquired; /* the latest time at the index that has come by synchronisation */
};

/* An access record on its way to a shadow. */
struct completed_access {
    struct address_range bytes;
    struct access_record record;
    uint64_t base; /* of its window there */
    struct index_share share;
    bool is_latest; /* its process has nothing else pending there */
};

enum window_address { FOR_LOCKS, FOR_UPDATES, WINDOW_ADDRESSES };

#define FIRST_WINDOW_ADDRESS (UINT64_C(1) << 63)

static inline struct address_range window_address(uint64_t window, enum window_address which) {
    uint64_t first = (FIRST_WINDOW_ADDRESS | window >> 4 << 2) + which;
    return (struct address_range){first, first + 1};
}

static inline bool ranges_overlap(struct address_range a, struct address_range b) {
    return a.first < b.end && b.first < a.end;
}

static inline struct address_range ranges_common(struct address_range a, struct address_range b) {
    return (struct address_range){larger(a.first, b.first), smaller(a.end, b.end)};
}

static inline struct address_range ranges_hull(struct address_range a, struct address_range b) {
    return (struct address_range){smaller(a.first, b.first), larger(a.end, b.end)};
}

static inline bool is_local(enum record_kind kind) {
    return kind == RECORD_LOAD || kind == RECORD_STORE;
}

static inline bool is_by_program(const struct access_record *record) {
    return record->access_class.traits & BY_PROGRAM;
}

static inline bool is_of_message(const struct access_record *record) {
    return record->access_class.traits & OF_MESSAGE;
}

static inline bool is_outside_rma(const struct access_record *record) {
    return record->access_class.traits & (BY_PROGRAM | OF_MESSAGE);
}

static inline tick sum_of_others(const struct clock_snapshot *clock, uint16_t clock_index) {
    return clock->sum - clock->times[clock_index];
}

static inline uint32_t knowledge_in(const struct clock_snapshot *clock, uint16_t clock_index) {
    return (uint32_t)sum_of_others(clock, clock_index) % (1U << KNOWLEDGE_BITS);
}

/* For two records of one clock index that have their issue clocks. */
static inline bool knows_more(const struct access_record *a, const struct access_record *b) {
    const uint16_t index = a->access_class.clock_index;
    return sum_of_others(a->issue_clock, index) > sum_of_others(b->issue_clock, index);
}

/* False if `second` has no issue clock. */
static inline bool is_issued_after(const struct access_record *second,
                                   const struct access_record *first) {
    return second->issue_clock &&
           clock_is_after(second->issue_clock->times, first->access_class.clock_index, first->time);
}

static inline bool have_one_class(const struct access_record *a, const struct access_record *b) {
    return memcmp(&a->access_class, &b->access_class, sizeof a->access_class) == 0;
}

/* An origin merges a repeated access into its queued record, so that may overtake older ones. */
static inline bool record_repeats(const struct access_record *later,
                                  const struct access_record *earlier) {
    return have_one_class(later, earlier) && later->time >= earlier->time;
}

static inline bool have_one_site(const struct access_record *a, const struct access_record *b) {
    return memcmp(&a->site, &b->site, sizeof a->site) == 0;
}

/* Whether one record can stand for both, but for their steps. */
static inline bool records_are_alike(const struct access_record *a, const struct access_record *b) {
    return a->time == b->time && a->exposure == b->exposure && have_one_site(a, b) &&
           have_one_class(a, b);
}
