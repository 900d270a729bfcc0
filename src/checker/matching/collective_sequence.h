/* The order in which one set of ranks makes, fences and frees its windows. Needs the ledgers'
 * guard.
 *
 * Each rank foretells its next call from its last few, and tells its neighbours only when it was
 * wrong. Two ranks that have agreed so far foretell the same, so at their first disagreement at
 * least one of them speaks; and a program that repeats itself sends nothing. */
#pragma once

#include "transport/control_message.h"
#include "util/uthash_config.h"

enum { APPOINTMENTS_KEPT = 16, FORECAST_BITS = 6 };

struct appointment {
    uint64_t window;
    struct callsite site;
    uint8_t meeting;
};

/* All zeros, and an id, is an empty one. */
struct agenda {
    uint64_t id;
    uint64_t count;
    uint64_t context; /* a few bits of each of the last calls */
    struct appointment recent[APPOINTMENTS_KEPT];
    uint64_t forecasts[1 << FORECAST_BITS];
    struct tray ahead;
    bool is_broken; /* after a call out of order, all the rest would seem so too */
    UT_hash_handle hh;
};

/* Finds or makes the one for all windows of a roster. NULL if there is no memory. */
struct agenda *agenda_of(uint64_t roster_hash);

/* Equal for calls that match: a creation's flavour counts, and whether it has a large count not. */
uint64_t appointment_symbol(uint64_t window, uint8_t meeting, enum call call);

/* Returns whether it was foretold. */
bool agenda_add(struct agenda *agenda, const struct appointment *appointment);

/* NULL if it is forgotten, or yet to come. Numbers begin at 1. */
const struct appointment *agenda_at(const struct agenda *agenda, uint64_t number);
