/* The order in which one set of ranks makes, fences and frees its windows. Needs the ledgers'
 * guard.
 *
 * Each rank foretells its next call from its last few, and tells its neighbours only when it was
 * wrong. Two ranks that have agreed so far foretell the same, so at their first disagreement at
 * least one of them speaks; and a program that repeats itself sends nothing. */
#pragma once

#include "checker/matching/messages.h"
#include "util/uthash_config.h"

enum { SEQUENCE_ENTRIES_KEPT = 16, FORECAST_BITS = 6 };

struct sequence_entry {
    uint64_t window;
    struct callsite site;
    uint8_t collective;
};

/* All zeros, and an id, is an empty one. */
struct collective_sequence {
    uint64_t id;
    uint64_t count;
    uint64_t context; /* a few bits of each of the last calls */
    struct sequence_entry recent[SEQUENCE_ENTRIES_KEPT];
    uint64_t forecasts[1 << FORECAST_BITS];
    struct kept_message *ahead;
    bool is_broken; /* after a call out of order, all the rest would seem so too */
    UT_hash_handle hh;
};

/* Finds or makes the one for all windows of a roster. NULL if there is no memory. */
struct collective_sequence *sequence_of(uint64_t rank_map_hash);

/* Equal for calls that match: a creation's flavour counts, and whether it has a large count not. */
uint64_t sequence_entry_symbol(uint64_t window, uint8_t collective, enum call call);

/* Returns whether it was foretold. */
bool sequence_add(struct collective_sequence *sequence,
                  const struct sequence_entry *sequence_entry);

/* NULL if it is forgotten, or yet to come. Numbers begin at 1. */
const struct sequence_entry *sequence_at(const struct collective_sequence *sequence,
                                         uint64_t number);
