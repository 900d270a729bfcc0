/* Sends clocks, and accesses to other hosts, on a channel of their own, and keeps the clocks that
 * have come until they are asked for. Those from one rank with one label arrive in order. Needs
 * thread_states_lock, and a call of the program's to be in. */
#pragma once

#include "checker/races/core/order_tree.h"
#include "checker/races/core/thread_state.h"
#include "os/clock.h"
#include "transport/channel.h"

/* What a clock goes with: the program's message, or a step of a window's. */
struct label {
    uint64_t channel;
    int32_t tag;
    uint32_t exposure;
    uint32_t sender; /* the number of its thread */
    bool is_unsure;  /* its sender has sent a clock whose message may never come */
};

/* A clock that has come. A piggyback clock, which goes with a message of the program's, also covers
 * the earlier ones with its label that were still waiting. */
struct clock_message {
    struct order_node node;
    uint64_t doubts; /* how many of those up to it may have been overtaken by their message */
    struct label label;
    tick times[];
};

/* Collective over job.everyone. `deliver` gets each access that arrives. */
bool clock_channel_start(void (*deliver)(const struct completed_access *access));

/* Collective. Returns once everything has been delivered; or false, if a rank has failed. */
bool clock_channel_stop(void);

void clock_channel_send_clock(int to, struct label label, struct thread_state *thread);

enum { ACCESSES_PER_MESSAGE = 24 };

/* All have one issue clock. For `unreceived`, see channel_send_synchronous. False if there is no
 * memory. */
bool clock_channel_send_accesses(int to, const struct completed_access *accesses, size_t count,
                                 struct message **unreceived);

/* Takes in all that has come, and returns whether there was anything. */
bool clock_channel_collect(void);

/* Before the program posts a receive; `from` is negative for any rank. Returns whether that may get
 * a clock from the library, and so counts in `expected_clocks` until the caller ends it. */
bool clock_channel_expect(int from);
INTERNAL size_t expected_clocks;

/* Takes in the clocks of messages that need no probe. Returns whether those are all that `from` has
 * sent, or some may still have to be collected. */
bool clock_channel_collect_from(int from);

/* Of those from a rank that have come with that label, oldest first. NULL past the last. */
struct clock_message *clock_channel_message(int from, const struct label *label, size_t index);

/* The one that is `places` behind `message` among those, or else the last. */
struct clock_message *clock_channel_later_message(const struct clock_message *message,
                                                  size_t places);

/* Takes in clocks until none can be missing whose message has overtaken that of `message`. */
void clock_channel_collect_overtakers(int from, const struct clock_message *message);

/* Frees the message. */
void clock_channel_discard(int from, struct clock_message *message);

/* How long to wait for a clock that a correct program has sent already. */
#define CLOCK_TIMEOUT (5 * SECOND)

/* One step of a wait, which leaves the lock for a moment. All zeros to begin with. */
struct wait_timer {
    unsigned spins;
    uint64_t since_ns;
};

/* Returns how long the wait has lasted. */
uint64_t clock_channel_wait(struct wait_timer *timer);
