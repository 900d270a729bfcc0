/* Carries clocks, and accesses to other hosts, as messages on a communicator of its own. Those from
 * one rank arrive in order. It needs the strands' guard, and a call of the program's to be in. */
#pragma once

#include "base/clock.h"
#include "model/library.h"
#include "model/races/deed.h"

/* What a clock goes with: the program's message, or a step of a window's. */
struct label {
    uint64_t channel;
    int32_t tag;
    uint32_t exposure;
    uint16_t lane;
    bool is_unsure; /* its sender has sent a clock whose message may never come */
};

struct clock_letter {
    struct clock_letter *next;
    struct label label;
    tick times[];
};

static inline bool labels_match(const struct label *a, const struct label *b) {
    return a->channel == b->channel && a->tag == b->tag;
}

/* Collective over job.everyone. `deliver` gets each access that arrives. */
bool courier_start(void (*deliver)(const struct arrival *arrival));

/* Collective. Returns once everything has been delivered. */
void courier_stop(void);

void courier_send_clock(int to, struct label label, const tick *clock);

enum { ARRIVALS_PER_LETTER = 24 };

/* They have one knowledge. The request completes once they have been received; until then they take
 * `*memory`, which the caller frees. False if there is no memory. */
bool courier_send_arrivals(int to, const struct arrival *arrivals, size_t count,
                           MPI_Request *request, void **memory);

/* Takes in what has come. Returns whether anything had. */
bool courier_collect(void);
bool courier_collect_one(void);

/* Those that have come from a rank, oldest first. */
struct clock_letter *courier_letters(int from);

/* False if those that go with messages are all sure, and from one lane. */
bool courier_letters_are_mixed(int from);

/* Frees it. */
void courier_discard(int from, struct clock_letter *letter);

/* How long to wait for a letter that a correct program has sent already. */
#define LETTER_PATIENCE (5 * SECOND)

/* One step of a wait, which leaves the guard for a moment. All zeros to begin with. */
struct patience {
    unsigned spins;
    uint64_t since_ns;
};

/* Returns how long the wait has lasted. */
uint64_t courier_wait(struct patience *patience);
