/* Data, then a flag: whoever sees the flag must see the data. Two ranks take turns, so each one's
 * flag also tells the other that its own data have been read. */
#include "harness/payload.h"
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { LONGEST = 4032, SPINS_BEFORE_YIELD = 200 };

/* The data lie in other cache lines than the flag, or they would travel together. */
struct message_buffer {
    _Atomic uint64_t flag;
    char gap[56];
    unsigned char data[LONGEST];
};

struct channel {
    MPI_Win win;
    struct message_buffer *own;
    int rank, partner; /* in the window's group */
    void (*publish)(const struct channel *, uint64_t round);
    void (*await)(const struct channel *, uint64_t round);
    const char *what;
};

static size_t length_in(uint64_t round) {
    static const size_t lengths[] = {8, 64, 200, 8, 1000, 72, LONGEST};
    return lengths[round % COUNT_OF(lengths)];
}

static void store(const struct channel *channel, uint64_t round) {
    struct message_buffer *theirs = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    CALL(Win_shared_query, channel->win, channel->partner, &size, &unit, &theirs);
    payload_fill(theirs->data, length_in(round), world.rank, round);
    CALL(Win_sync, channel->win);
    store_relaxed(theirs->flag, round); /* relaxed, so that the order is the library's work alone */
    CALL(Win_sync, channel->win);
}

static void await_store(const struct channel *channel, uint64_t round) {
    for (unsigned spins = 1; load_relaxed(channel->own->flag) != round; spins++) {
        POLL(Win_sync, channel->win);
        if (spins % SPINS_BEFORE_YIELD == 0)
            let_others_run();
    }
}

static void put(const struct channel *channel, uint64_t round) {
    unsigned char data[LONGEST];
    int length = (int)length_in(round);
    payload_fill(data, (size_t)length, world.rank, round);
    CALL(Put, data, length, MPI_BYTE, channel->partner, offsetof(struct message_buffer, data),
         length, MPI_BYTE, channel->win);
    CALL(Win_flush, channel->partner, channel->win);
    CALL(Accumulate, &round, 1, MPI_UINT64_T, channel->partner, 0, 1, MPI_UINT64_T, MPI_REPLACE,
         channel->win);
    CALL(Win_flush, channel->partner, channel->win);
}

static void await_put(const struct channel *channel, uint64_t round) {
    for (uint64_t flag = 0; flag != round;) {
        let_others_run();
        POLL(Fetch_and_op, &round, &flag, MPI_UINT64_T, channel->rank, 0, MPI_NO_OP, channel->win);
        POLL(Win_flush, channel->rank, channel->win);
    }
}

static void take_turns(const struct channel *channel, uint64_t round, int writer_in_world) {
    if (channel->rank < channel->partner)
        channel->publish(channel, round);
    arrive("polling for a flag");
    channel->await(channel, round);
    CALL(Win_sync, channel->win);
    payload_check(channel->own->data, length_in(round), writer_in_world, round, channel->what);
    if (channel->rank > channel->partner)
        channel->publish(channel, round);
}

static int in_world(MPI_Comm comm, int rank) {
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group everyone = MPI_GROUP_NULL;
    int translated = 0;
    CALL(Comm_group, comm, &group);
    CALL(Comm_group, MPI_COMM_WORLD, &everyone);
    CALL(Group_translate_ranks, group, 1, &rank, everyone, &translated);
    CALL(Group_free, &group);
    CALL(Group_free, &everyone);
    return translated;
}

/* Frees the window, and returns how many flags all ranks have seen. */
static uint64_t ping_pong(struct channel *channel, MPI_Comm comm) {
    int size = 0;
    CALL(Comm_size, comm, &size);
    CALL(Comm_rank, comm, &channel->rank);
    CALL(Win_lock_all, 0, channel->win);
    store_relaxed(channel->own->flag, 0);
    CALL(Win_sync, channel->win);
    uint64_t flags = 0;
    for (struct batches batches = {0}; next_batch(&batches);) {
        channel->partner = partner_of(channel->rank, size, batches.number);
        if (channel->partner == channel->rank)
            continue;
        int writer = in_world(comm, channel->partner);
        for (uint64_t round = batches.first; round < batches.end; round++, flags++)
            take_turns(channel, round, writer);
    }
    CALL(Win_unlock_all, channel->win);
    CALL(Win_free, &channel->win);
    return sum_over_ranks(flags);
}

static bool is_unified(MPI_Win win) {
    int *model = NULL;
    int found = 0;
    CALL(Win_get_attr, win, MPI_WIN_MODEL, &model, &found);
    return sum_over_ranks(!found || *model != MPI_WIN_UNIFIED) == 0;
}

static void ping_pong_if_unified(struct channel *channel, MPI_Comm comm) {
    if (is_unified(channel->win)) {
        pass("%" PRIu64 " flags each came after their data", ping_pong(channel, comm));
        return;
    }
    CALL(Win_free, &channel->win);
    skip("it needs the unified memory model, and the window has the separate one");
}

void probe_shared_order(void) {
    MPI_Comm host = host_comm();
    int neighbours = 0;
    CALL(Comm_size, host, &neighbours);
    if (sum_over_ranks(neighbours > 1) == 0) {
        skip("it needs 2 ranks that share memory, and none do");
    } else {
        struct channel channel = {
            .publish = store, .await = await_store, .what = "a store announced by a flag"};
        CALL(Win_allocate_shared, sizeof(struct message_buffer), 1, MPI_INFO_NULL, host,
             &channel.own, &channel.win);
        CALL(Win_set_errhandler, channel.win, MPI_ERRORS_RETURN);
        ping_pong_if_unified(&channel, host);
    }
    CALL(Comm_free, &host);
}

void probe_rma_order(void) {
    struct channel channel = {
        .publish = put, .await = await_put, .what = "a flushed put announced by a flag"};
    channel.win = plain_window(sizeof(struct message_buffer), &channel.own);
    ping_pong_if_unified(&channel, MPI_COMM_WORLD);
}
