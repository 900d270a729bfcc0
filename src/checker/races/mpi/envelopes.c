#include "checker/races/mpi/envelopes.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/record_batches.h"
#include "os/clock.h"

#define INVITATIONS_KEY UINT64_C(1)

/* Stand in a key for a source or an owner. */
enum { ANY_SOURCE = -1, NO_SOURCE = -2 };
#define DOUBTFUL (UINT64_C(1) << 32)

/* By communicator, envelope and thread, and then in the order of posting. */
static struct order_node *posted;
static size_t wildcards_posted;
static bool has_doubtful_sends;
static bool has_lost_count; /* of the messages that were received */
static bool has_waited_in_vain;

void assume_order(void) {
    thread_assume_order(races_enter());
    races_leave();
}

struct destination destination_of(MPI_Comm comm, int target, int tag) {
    const struct route *route = route_of(comm);
    if (!route || target == MPI_PROC_NULL)
        return (struct destination){.rank = TO_NOBODY};
    if (route->is_foreign)
        return (struct destination){.rank = TO_A_STRANGER};
    return (struct destination){route->channel, tag,
                                (unsigned)target < (unsigned)route->peers.count
                                    ? rank_map_at(&route->peers, target)
                                    : TO_NOBODY};
}

void message_sending(const struct destination *destination) {
    if (destination->rank < 0)
        return;
    struct thread_state *thread = races_enter();
    if (busy_queues)
        batches_send();
    thread->is_published = true;
    clock_channel_send_clock(destination->rank,
                             (struct label){destination->channel, destination->tag,
                                            .sender = thread->number,
                                            .is_unsure = has_doubtful_sends},
                             thread->clock);
    races_leave();
}

void message_doubt_sends(void) {
    races_enter();
    has_doubtful_sends = true;
    races_leave();
}

void message_was_awaited(const struct destination *destination) {
    if (destination->rank == TO_NOBODY)
        return;
    int node_rank = destination->rank < 0 ? -1 : node_rank_of(destination->rank);
    struct thread_state *thread = races_enter();
    if (node_rank < 0) {
        thread_assume_order(thread);
    } else {
        tick *heard = blank_copy(thread);
        node_segment_read(node_rank, INVITATIONS_KEY, heard);
        thread_acquire(thread, heard);
    }
    races_leave();
}

static void invite(struct thread_state *thread) {
    thread->is_published = true;
    node_segment_raise(host.own_node_rank, INVITATIONS_KEY, thread->clock);
}

void message_invite(void) {
    invite(races_enter());
    races_leave();
}

bool receive_describe(struct receive *receive, MPI_Comm comm, int source, int tag) {
    const struct route *route = route_of(comm);
    if (!route || source == MPI_PROC_NULL)
        return false;
    *receive = (struct receive){*route, source, tag, .thread = thread_id()};
    receive->route.peers = rank_map_copy(&route->peers);
    return true;
}

void receive_release(struct receive *receive) {
    rank_map_release(&receive->route.peers);
}

static bool is_wildcard(const struct receive *receive) {
    return receive->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG;
}

static uint64_t owner_of(const struct receive *receive) {
    return thread_states.is_threaded ? receive->thread : 0;
}

/* In MPI_COMM_WORLD. */
static int source_of(const struct receive *receive) {
    const struct rank_map *peers = &receive->route.peers;
    if ((unsigned)receive->source < (unsigned)peers->count)
        return rank_map_at(peers, receive->source);
    return receive->source == MPI_ANY_SOURCE ? ANY_SOURCE : NO_SOURCE;
}

static void link_receive(struct receive *receive) {
    static uint64_t serials;
    receive->node.key =
        (struct order_key){receive->route.channel, envelope_of(source_of(receive), receive->tag),
                           owner_of(receive), ++serials};
    order_insert(&posted, &receive->node);
    wildcards_posted += is_wildcard(receive);
}

static void unlink_receive(struct receive *receive) {
    order_remove(&posted, &receive->node);
    wildcards_posted -= is_wildcard(receive);
    if (receive->is_expected)
        clock_channel_expect_less();
    receive_release(receive);
}

void receive_doubt(struct receive *receive) {
    order_remove(&posted, &receive->node);
    receive->is_doubtful = true;
    receive->node.key.owner = DOUBTFUL;
    order_insert(&posted, &receive->node);
}

void receive_post(struct receive *receive) {
    invite(races_enter());
    link_receive(receive);
    receive->is_expected = !receive->route.is_foreign && clock_channel_expect(source_of(receive));
    races_leave();
}

/* The receives that may have taken an earlier message with the same envelope. */
struct rivals {
    size_t certain;
    size_t possible;
};

/* Adds those that were posted with that envelope. Two threads may not reach the library in the
 * order in which they posted here, so all of another thread's count, as do all that were cancelled.
 */
static void add_rivals(struct rivals *rivals, const struct receive *own, uint64_t envelope,
                       bool is_exact) {
    const uint64_t channel = own->route.channel;
    const uint64_t owner = owner_of(own);
#define POSITION(owner, serial)                                                                    \
    order_position(posted, &(struct order_key){channel, envelope, owner, serial})
    size_t all = POSITION(UINT64_MAX, 0) - POSITION(0, 0);
    bool has_own = own->node.key.envelope == envelope;
    if (all == has_own)
        return;
    size_t first = POSITION(owner, 0);
    size_t earlier = POSITION(owner, own->node.key.serial) - first;
    rivals->possible += all - (POSITION(owner + 1, 0) - first) - (has_own && own->is_doubtful);
#undef POSITION
    *(is_exact && channel ? &rivals->certain : &rivals->possible) += earlier;
}

static struct rivals count_rivals(const struct receive *own, int from, int tag) {
    struct rivals rivals = {0};
    add_rivals(&rivals, own, envelope_of(from, tag), true);
    if (wildcards_posted) {
        add_rivals(&rivals, own, envelope_of(ANY_SOURCE, tag), false);
        add_rivals(&rivals, own, envelope_of(from, MPI_ANY_TAG), false);
        add_rivals(&rivals, own, envelope_of(ANY_SOURCE, MPI_ANY_TAG), false);
    }
    return rivals;
}

/* It was sent before the message, so it comes at once, unless our count is wrong. */
static struct clock_message *await_clock(const struct receive *receive, int from,
                                         const struct label *label, struct rivals *rivals) {
    struct patience patience = {0};
    for (uint64_t waited = 0;; waited = clock_channel_wait(&patience)) {
        *rivals = count_rivals(receive, from, label->tag);
        struct clock_message *message = clock_channel_message(from, label, rivals->certain);
        if (message || waited > (has_waited_in_vain ? 100 * MICROSECOND : MESSAGE_PATIENCE))
            return message;
        clock_channel_collect_from(from);
    }
}

/* A neighbour's clocks need no probe, but its accesses to a window that spans hosts wait for one.
 */
static void collect_accesses(void) {
    enum { MESSAGES_PER_PROBE = 16 };
    static unsigned messages;
    if (races.far_windows && ++messages % MESSAGES_PER_PROBE == 0)
        clock_channel_collect();
}

/* Where the message may be a later clock's, that clock is taken too. */
static void hear(struct thread_state *thread, const struct receive *receive, int from, int tag,
                 bool takes_it) {
    const struct label label = {receive->route.channel, .tag = tag};
    struct rivals rivals;
    bool has_all = clock_channel_collect_from(from);
    struct clock_message *own = await_clock(receive, from, &label, &rivals);
    if (!own) {
        has_lost_count = has_waited_in_vain = true;
        thread_assume_order(thread);
        return;
    }
    thread_acquire(thread, own->times);
    bool is_unsure = has_lost_count || !label.channel;
    if (has_all)
        collect_accesses();
    else if (is_unsure || rivals.possible || own->label.is_unsure)
        clock_channel_collect();
    else if (job.any_thread_multiple)
        clock_channel_collect_overtakers(from, own);
    if (!has_all) /* The probes may have completed receives of ours. */
        clock_channel_collect_from(from);
    const struct clock_message *later = clock_channel_later_message(own, SIZE_MAX);
    if (later != own && !is_unsure && later->doubts == own->doubts)
        later = clock_channel_later_message(own, rivals.possible);
    if (later != own)
        thread_states.assumed += thread_acquire(thread, later->times);
    if (takes_it)
        clock_channel_discard(from, own);
}

static void hear_status(struct thread_state *thread, const struct receive *receive,
                        const MPI_Status *status, bool takes_it) {
    const struct route *route = &receive->route;
    int source = receive->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : receive->source;
    if (route->is_foreign || (unsigned)source >= (unsigned)route->peers.count)
        thread_assume_order(thread);
    else
        hear(thread, receive, rank_map_at(&route->peers, source),
             receive->tag == MPI_ANY_TAG ? status->MPI_TAG : receive->tag, takes_it);
}

void receive_finish(struct receive *receive, const MPI_Status *status) {
    int is_cancelled = false;
    if (status && receive->is_doubtful)
        library.Test_cancelled(status, &is_cancelled);
    struct thread_state *thread = races_enter();
    if (!status) {
        has_lost_count = true;
        thread_assume_order(thread);
    } else if (!is_cancelled) {
        hear_status(thread, receive, status, true);
    }
    unlink_receive(receive);
    races_leave();
}

/* Its message may still come, and leave a clock behind. */
void receive_withdraw(struct receive *receive) {
    races_enter();
    has_lost_count = true;
    unlink_receive(receive);
    races_leave();
}

void message_probed(MPI_Comm comm, const MPI_Status *status, bool takes_it) {
    struct receive probe;
    if (!receive_describe(&probe, comm, status->MPI_SOURCE, status->MPI_TAG))
        return;
    struct thread_state *thread = races_enter();
    link_receive(&probe);
    hear_status(thread, &probe, status, takes_it);
    unlink_receive(&probe);
    races_leave();
}
