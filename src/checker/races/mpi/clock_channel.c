#include "checker/races/mpi/clock_channel.h"

#include "mpi/job.h"
#include "report/coverage.h"
#include "report/symbols/stack_table.h"
#include "transport/host.h"
#include "transport/stack_transfer.h"
#include "util/arithmetic.h"
#include "util/spin.h"

#include <stdlib.h>

_Static_assert(sizeof(tick) * 2 * MOST_CLOCK_ENTRIES +
                       ACCESSES_PER_MESSAGE * sizeof(struct completed_access) <
                   UINT16_MAX,
               "a message's header has to hold its size");

/* What is known of the piggyback clocks from one rank, since the last time that none was kept. */
struct sender_summary {
    size_t count;
    uint64_t latest; /* its serial number */
    uint32_t sender;
    bool is_mixed; /* some are unsure, or they are from several threads */
};

size_t expected_clocks;

static struct channel channel;
static int window_clock_kind;
static int accesses_kind;
static void (*deliver_access)(const struct completed_access *access);
static struct sender_summary *summaries; /* by rank */
static size_t kept_piggybacks;
static bool posts_receives;
static struct order_node *messages;

/* A clock is sent after its label. */
static size_t sent_size(void) {
    return sizeof(struct label) + clock_bytes();
}

static bool is_piggyback(const struct label *label) {
    return label->tag >= 0;
}

/* Without its clock, the receiver of a message waits in vain for a while, and then assumes order. A
 * call on a window would wait for good, so that ends the job. */
static void lose_clock(const struct label *label) {
    if (!is_piggyback(label))
        job_out_of_memory();
}

static struct clock_message *message_at(size_t position, const struct order_key *like) {
    struct order_node *node = order_at(messages, position);
    return node && node->key.channel == like->channel && node->key.envelope == like->envelope
               ? (struct clock_message *)node
               : NULL;
}

static void note_message(struct sender_summary *summary, struct clock_message *message) {
    const struct label *label = &message->label;
    const struct order_key *key = &message->node.key;
    const struct clock_message *before = message_at(order_position(messages, key) - 1, key);
    if (before) {
        clock_join(message->times, before->times);
        message->doubts =
            before->doubts + (label->is_unsure || label->sender != before->label.sender);
    }
    kept_piggybacks++;
    bool is_mixed = summary->count && (summary->is_mixed || summary->sender != label->sender);
    *summary = (struct sender_summary){summary->count + 1, key->serial, label->sender,
                                       is_mixed || label->is_unsure};
}

static void receive_clock(int from, void *payload, size_t size) {
    static uint64_t serials;
    const struct label *label = payload;
    struct clock_message *kept = malloc(offsetof(struct clock_message, label) + size);
    if (!kept) {
        lose_clock(label);
        return;
    }
    memcpy((char *)kept + offsetof(struct clock_message, label), payload, size);
    kept->doubts = 0;
    kept->node.key =
        (struct order_key){label->channel, envelope_of(from, label->tag), 0, ++serials};
    if (is_piggyback(label))
        note_message(&summaries[from], kept);
    order_insert(&messages, &kept->node);
}

void clock_channel_send_clock(int to, struct label label, struct thread_state *thread) {
    thread_publish(thread);
    struct message *message = message_new(
        to, is_piggyback(&label) ? channel.piggyback_kind : window_clock_kind, sent_size());
    if (!message) {
        lose_clock(&label);
        return;
    }
    clock_copy(mempcpy(message->payload, &label, sizeof label), thread->clock);
    channel_send(&channel, message);
}

/* Accesses are sent after the clock that they were issued with. */
bool clock_channel_send_accesses(int to, const struct completed_access *accesses, size_t count,
                                 struct message **unreceived) {
    for (const struct completed_access *each = accesses; each < accesses + count; each++) {
        stack_transfer(&channel, to, each->record.site.stack);
        stack_transfer(&channel, to, each->record.completed_at);
    }
    const size_t size = count * sizeof *accesses;
    struct message *message = message_new(to, accesses_kind, clock_bytes() + size);
    if (!message)
        return false;
    memcpy(mempcpy(message->payload, accesses->record.issue_clock->times, clock_bytes()), accesses,
           size);
    channel_send_synchronous(&channel, message, unreceived);
    return true;
}

static void receive_accesses(int from, void *payload, size_t size) {
    (void)from;
    struct clock_snapshot *issue_clock = snapshot_of(payload);
    if (!issue_clock)
        coverage_gap("there was no memory to receive accesses from another host");
    for (size_t at = clock_bytes(); issue_clock && at < size;
         at += sizeof(struct completed_access)) {
        struct completed_access *access = (void *)((char *)payload + at);
        access->record.issue_clock = issue_clock;
        deliver_access(access);
    }
    snapshot_drop(issue_clock);
}

bool clock_channel_start(void (*deliver)(const struct completed_access *access)) {
    deliver_access = deliver;
    window_clock_kind = message_add_kind(receive_clock);
    accesses_kind = message_add_kind(receive_accesses);
    channel.piggyback_kind = message_add_kind(receive_clock);
    channel.tag = MPI_ANY_TAG;
    /* Over UCX, MPICH 5 and MVAPICH 4 never complete a wildcard receive whose message has come
     * first. Without ours they are slow only if the program's many receives are wildcards too. */
    posts_receives = !host.is_whole_job && (!library_has_device("ucx") || library_is("MPICH 4.0"));
    channel.largest_payload = larger(
        sent_size() + ACCESSES_PER_MESSAGE * sizeof(struct completed_access), LARGEST_SHARED_STACK);
    channel.intake = malloc(sizeof *channel.intake + channel.largest_payload);
    summaries = calloc((size_t)job.size, sizeof *summaries);
    return !highest_of_all(!summaries || !channel.intake, job.everyone) &&
           library.Comm_dup(job.everyone, &channel.comm) == MPI_SUCCESS;
}

static bool uses_node_queue(int from) {
    return node_rank_of(from) >= 0 && !node_queue_is_closed();
}

/* Once the program has many receives posted, each gets one of ours just before it. */
bool clock_channel_expect(int from) {
    enum { FEW = 64 };
    if (!posts_receives || (from >= 0 && uses_node_queue(from)))
        return false;
    if (++expected_clocks <= FEW || channel.posted_count + kept_piggybacks >= expected_clocks)
        return true;
    if (from < 0) /* A neighbour's clock has to use up our receive too, or those would pile up. */
        node_queue_close();
    channel_post_receive(&channel, sent_size());
    return true;
}

/* A probe that finds nothing may still have brought something in for the next. */
static bool collect_one(void) {
    for (int vain = 0; vain < 2; vain++)
        if (channel_receive(&channel) >= 0)
            return true;
    return false;
}

bool clock_channel_collect(void) {
    bool has_any = false;
    while (collect_one())
        has_any = true;
    return has_any;
}

bool clock_channel_collect_from(int from) {
    channel_receive_piggybacks(&channel);
    return uses_node_queue(from);
}

struct clock_message *clock_channel_message(int from, const struct label *label, size_t index) {
    if (!messages)
        return NULL;
    const struct order_key first = {label->channel, envelope_of(from, label->tag), 0, 0};
    return message_at(order_position(messages, &first) + index, &first);
}

struct clock_message *clock_channel_later_message(const struct clock_message *message,
                                                  size_t places) {
    struct order_key key = message->node.key;
    size_t position = order_position(messages, &key);
    key.serial = UINT64_MAX;
    size_t behind = order_position(messages, &key) - position - 1;
    return message_at(position + smaller(places, behind), &key);
}

/* No clock is missing if one thread sent all those here, and another after this one: this one's
 * message was on its way by then. That spares a probe, for which the library walks all unreceived
 * messages. */
void clock_channel_collect_overtakers(int from, const struct clock_message *message) {
    const struct sender_summary *summary = &summaries[from];
    while ((summary->is_mixed || summary->latest == message->node.key.serial) && collect_one())
        continue;
}

void clock_channel_discard(int from, struct clock_message *message) {
    summaries[from].count -= is_piggyback(&message->label);
    kept_piggybacks -= is_piggyback(&message->label);
    order_remove(&messages, &message->node);
    free(message);
}

uint64_t clock_channel_wait(struct wait_timer *timer) {
    if (channel_receive(&channel) >= 0)
        return 0;
    thread_states_unlock();
    spin_or_yield(&timer->spins);
    thread_states_lock();
    if (timer->spins < SPINS_BEFORE_YIELD)
        return 0;
    if (!timer->since_ns)
        timer->since_ns = now_ns();
    return now_ns() - timer->since_ns;
}

static void receive_all(void) {
    clock_channel_collect();
    channel_receive_piggybacks(&channel);
}

bool clock_channel_stop(void) {
    if (!channel_settle(&channel, receive_all))
        return false;
    library.Comm_free(&channel.comm);
    return true;
}
