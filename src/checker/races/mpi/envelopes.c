#include "checker/races/mpi/envelopes.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/record_batches.h"
#include "os/clock.h"
#include "transport/host.h"

#include <stdlib.h>

/* The slot of the node segment in which a rank announces its receives. */
#define RECEIVES_KEY UINT64_C(1)

/* Special sources in the key of a posted receive, and the owner of those that were cancelled. */
enum { ANY_SOURCE = -1, NO_SOURCE = -2 };
#define DOUBTFUL (UINT64_C(1) << 32)

/* The posted receives, by communicator, envelope and thread, and then in the order of posting. */
static struct order_node *posted;
static size_t wildcards_posted;
static struct receive *spare; /* saves most receives a malloc and a free */
static bool has_lost_count;   /* of the messages that were received */
static bool has_timed_out;

void assume_order(void) {
    thread_assume_order(races_enter());
    races_leave();
}

struct destination destination_of(struct envelope envelope) {
    const struct comm *comm = describe_comm(envelope.comm);
    if (!comm || envelope.rank == MPI_PROC_NULL)
        return (struct destination){.rank = TO_NOBODY};
    if (comm->is_foreign)
        return (struct destination){.rank = TO_ANOTHER_JOB};
    bool is_member = (unsigned)envelope.rank < (unsigned)comm->rank_map.count;
    return (struct destination){channel_of(comm), envelope.tag,
                                is_member ? rank_map_at(&comm->rank_map, envelope.rank)
                                          : TO_NOBODY};
}

void message_sending(const struct destination *destination) {
    if (destination->rank < 0)
        return;
    struct thread_state *thread = races_enter();
    if (busy_queues)
        batches_send();
    clock_channel_send_clock(destination->rank,
                             (struct label){destination->channel, destination->tag,
                                            .sender = thread->number,
                                            .is_unsure = races.has_doubtful_sends},
                             thread);
    races_leave();
}

void message_was_matched(const struct destination *destination) {
    if (destination->rank == TO_NOBODY)
        return;
    int node_rank = destination->rank < 0 ? -1 : node_rank_of(destination->rank);
    struct thread_state *thread = races_enter();
    if (node_rank < 0) {
        thread_assume_order(thread);
    } else {
        tick *announced = blank_copy(thread);
        node_slots_read(node_rank, RECEIVES_KEY, announced);
        thread_acquire(thread, announced);
    }
    races_leave();
}

void announce_receive(struct thread_state *thread) {
    thread_publish(thread);
    node_slots_raise(host.own_node_rank, RECEIVES_KEY, thread->clock);
}

bool receive_describe(struct receive *model, struct envelope envelope) {
    const struct comm *comm = describe_comm(envelope.comm);
    if (!comm || envelope.rank == MPI_PROC_NULL)
        return false;
    *model = (struct receive){channel_of(comm), comm->rank_map, comm->is_foreign, envelope.rank,
                              .tag = envelope.tag};
    return true;
}

static bool is_wildcard(const struct receive *receive) {
    return receive->source == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG;
}

/* The source as a rank of MPI_COMM_WORLD. */
static int source_of(const struct receive *receive) {
    const struct rank_map *peers = &receive->peers;
    if ((unsigned)receive->source < (unsigned)peers->count)
        return rank_map_at(peers, receive->source);
    return receive->source == MPI_ANY_SOURCE ? ANY_SOURCE : NO_SOURCE;
}

static void link_receive(struct receive *receive) {
    static uint64_t serials;
    receive->owner = thread_states.is_threaded ? thread_id() : 0;
    receive->peers = rank_map_copy(&receive->peers); /* The communicator may be freed first. */
    receive->node.key = (struct order_key){
        receive->channel, envelope_of(source_of(receive), receive->tag), receive->owner, ++serials};
    order_insert(&posted, &receive->node);
    wildcards_posted += is_wildcard(receive);
}

static void unlink_receive(struct receive *receive) {
    order_remove(&posted, &receive->node);
    wildcards_posted -= is_wildcard(receive);
    expected_clocks -= receive->is_expected;
    rank_map_release(&receive->peers);
}

void receive_doubt(struct receive *receive) {
    order_remove(&posted, &receive->node);
    receive->is_doubtful = true;
    receive->node.key.owner = DOUBTFUL;
    order_insert(&posted, &receive->node);
}

struct receive *receive_post(const struct receive *model) {
    struct thread_state *thread = races_enter();
    struct receive *receive = spare ? spare : malloc(sizeof *receive);
    spare = NULL;
    if (receive) {
        *receive = *model;
        announce_receive(thread);
        link_receive(receive);
        receive->is_expected = !receive->is_foreign && clock_channel_expect(source_of(receive));
    } else {
        thread_assume_order(thread);
    }
    races_leave();
    return receive;
}

static void delete_receive(struct receive *receive) {
    unlink_receive(receive);
    if (spare)
        free(spare);
    spare = receive;
}

/* The receives that may have taken an earlier message with the same envelope. */
struct competitors {
    size_t certain;
    size_t possible;
};

/* Adds the receives posted with `envelope`. Threads may reach the library in another order than
 * they posted here, so all of another thread's count, as do all that were cancelled. */
static void add_competitors(struct competitors *competitors, const struct receive *own,
                            uint64_t envelope, bool is_exact) {
    const uint64_t channel = own->channel;
    const uint64_t owner = own->owner;
#define POSITION(owner, serial)                                                                    \
    order_position(posted, &(struct order_key){channel, envelope, owner, serial})
    size_t all = POSITION(UINT64_MAX, 0) - POSITION(0, 0);
    bool has_own = own->node.key.envelope == envelope;
    if (all == has_own)
        return;
    size_t first = POSITION(owner, 0);
    size_t earlier = POSITION(owner, own->node.key.serial) - first;
    competitors->possible += all - (POSITION(owner + 1, 0) - first) - (has_own && own->is_doubtful);
#undef POSITION
    *(is_exact && channel ? &competitors->certain : &competitors->possible) += earlier;
}

static struct competitors count_competitors(const struct receive *own, int from, int tag) {
    struct competitors competitors = {0};
    add_competitors(&competitors, own, envelope_of(from, tag), true);
    if (wildcards_posted) {
        add_competitors(&competitors, own, envelope_of(ANY_SOURCE, tag), false);
        add_competitors(&competitors, own, envelope_of(from, MPI_ANY_TAG), false);
        add_competitors(&competitors, own, envelope_of(ANY_SOURCE, MPI_ANY_TAG), false);
    }
    return competitors;
}

/* The clock was sent before the message, so it comes at once, unless our count is wrong. */
static struct clock_message *await_clock(const struct receive *receive, int from,
                                         const struct label *label,
                                         struct competitors *competitors) {
    struct wait_timer timer = {0};
    for (uint64_t waited = 0;; waited = clock_channel_wait(&timer)) {
        *competitors = count_competitors(receive, from, label->tag);
        struct clock_message *message = clock_channel_message(from, label, competitors->certain);
        if (message || waited > (has_timed_out ? 100 * MICROSECOND : CLOCK_TIMEOUT))
            return message;
        clock_channel_collect_from(from);
    }
}

/* Clocks from this host need no probe, but accesses to a window that spans hosts wait for one. */
static void collect_accesses(void) {
    enum { MESSAGES_PER_PROBE = 16 };
    static unsigned messages;
    if (races.multi_host_windows && ++messages % MESSAGES_PER_PROBE == 0)
        clock_channel_collect();
}

/* Acquires a message's clock. Where a later clock may be the message's, that is acquired too. */
static void acquire_message(struct thread_state *thread, const struct receive *receive, int from,
                            int tag, bool takes_it) {
    const struct label label = {receive->channel, .tag = tag};
    struct competitors competitors;
    bool has_all = clock_channel_collect_from(from);
    struct clock_message *own = await_clock(receive, from, &label, &competitors);
    if (!own) {
        has_lost_count = has_timed_out = true;
        thread_assume_order(thread);
        return;
    }
    thread_acquire(thread, own->times);
    bool is_unsure = has_lost_count || !label.channel;
    if (has_all)
        collect_accesses();
    else if (is_unsure || competitors.possible || own->label.is_unsure)
        clock_channel_collect();
    else if (job.any_thread_multiple)
        clock_channel_collect_overtakers(from, own);
    if (!has_all) /* The probes may have completed receives of ours. */
        clock_channel_collect_from(from);
    const struct clock_message *later = clock_channel_later_message(own, SIZE_MAX);
    if (later != own && !is_unsure && later->doubts == own->doubts)
        later = clock_channel_later_message(own, competitors.possible);
    if (later != own)
        thread_assume(thread, later->times, ASSUMED_LATER_MESSAGE);
    if (takes_it)
        clock_channel_discard(from, own);
}

static void acquire_by_status(struct thread_state *thread, const struct receive *receive,
                              const MPI_Status *status, bool takes_it) {
    int source = receive->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : receive->source;
    if (receive->is_foreign || (unsigned)source >= (unsigned)receive->peers.count)
        thread_assume_order(thread);
    else
        acquire_message(thread, receive, rank_map_at(&receive->peers, source),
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
        acquire_by_status(thread, receive, status, true);
    }
    delete_receive(receive);
    races_leave();
}

/* The message may still come, and leave a clock behind. */
void receive_withdraw(struct receive *receive) {
    races_enter();
    has_lost_count = true;
    delete_receive(receive);
    races_leave();
}

void message_probed(struct envelope envelope, const MPI_Status *status, bool takes_it) {
    struct receive probe;
    if (!receive_describe(&probe, envelope))
        return;
    struct thread_state *thread = races_enter();
    link_receive(&probe);
    acquire_by_status(thread, &probe, status, takes_it);
    unlink_receive(&probe);
    races_leave();
}
