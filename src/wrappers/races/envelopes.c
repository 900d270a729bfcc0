#include "wrappers/races/envelopes.h"

#include "base/clock.h"
#include "peers/races/courier.h"
#include "peers/races/freight.h"

#define INVITATIONS_KEY UINT64_C(1)

static struct receive *first_posted;
static struct receive *last_posted;
static bool has_doubtful_sends;
static bool has_lost_count; /* of the messages that were received */
static bool has_waited_in_vain;

void assume_order(void) {
    strand_assume_order(races_enter());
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
                                    ? roster_at(&route->peers, target)
                                    : TO_NOBODY};
}

void message_sending(const struct destination *destination) {
    if (destination->rank < 0)
        return;
    struct strand *strand = races_enter();
    if (busy_docks)
        freight_send();
    strand->is_published = true;
    courier_send_clock(destination->rank,
                       (struct label){destination->channel, destination->tag, .lane = strand->lane,
                                      .is_unsure = has_doubtful_sends},
                       strand->clock);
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
    int seat = destination->rank < 0 ? -1 : host_seat_of(destination->rank);
    struct strand *strand = races_enter();
    if (seat < 0) {
        strand_assume_order(strand);
    } else {
        tick *heard = blank_copy(strand);
        commons_read(seat, INVITATIONS_KEY, heard);
        strand_acquire(strand, heard);
    }
    races_leave();
}

static void invite(struct strand *strand) {
    strand->is_published = true;
    commons_raise(host.own_seat, INVITATIONS_KEY, strand->clock);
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
    receive->route.peers = roster_copy(&route->peers);
    return true;
}

void receive_release(struct receive *receive) {
    roster_release(&receive->route.peers);
}

static void link_receive(struct receive *receive) {
    receive->previous = last_posted;
    receive->next = NULL;
    *(last_posted ? &last_posted->next : &first_posted) = receive;
    last_posted = receive;
}

static void unlink_receive(struct receive *receive) {
    *(receive->previous ? &receive->previous->next : &first_posted) = receive->next;
    *(receive->next ? &receive->next->previous : &last_posted) = receive->previous;
    receive_release(receive);
}

void receive_post(struct receive *receive) {
    invite(races_enter());
    link_receive(receive);
    races_leave();
}

/* The receives that may have taken an earlier message with the same envelope. */
struct rivals {
    size_t certain;
    size_t possible;
};

static bool may_match(const struct receive *receive, int from, const struct label *label) {
    const struct roster *peers = &receive->route.peers;
    return receive->route.channel == label->channel &&
           (receive->tag == label->tag || receive->tag == MPI_ANY_TAG) &&
           (receive->source == MPI_ANY_SOURCE ||
            ((unsigned)receive->source < (unsigned)peers->count &&
             roster_at(peers, receive->source) == from));
}

/* Two threads may not reach the library in the order in which they posted here. */
static struct rivals count_rivals(const struct receive *own, int from, const struct label *label) {
    struct rivals rivals = {0};
    bool is_earlier = true;
    for (const struct receive *other = first_posted; other && (is_earlier || strands.alive > 1);
         other = other->next) {
        bool is_concurrent = strands.is_threaded && other->thread != own->thread;
        is_earlier &= other != own;
        if (other == own || !(is_earlier || is_concurrent) || !may_match(other, from, label))
            continue;
        if (is_concurrent || other->is_doubtful || other->source == MPI_ANY_SOURCE ||
            other->tag == MPI_ANY_TAG || !label->channel)
            rivals.possible++;
        else
            rivals.certain++;
    }
    return rivals;
}

static struct clock_letter *next_match(struct clock_letter *letter, const struct label *label) {
    while (letter && !labels_match(&letter->label, label))
        letter = letter->next;
    return letter;
}

static struct clock_letter *nth_match(int from, const struct label *label, size_t index) {
    struct clock_letter *letter = next_match(courier_letters(from), label);
    while (letter && index-- > 0)
        letter = next_match(letter->next, label);
    return letter;
}

/* It was sent before the message, so it comes at once, unless our count is wrong. */
static struct clock_letter *await_clock(const struct receive *receive, int from,
                                        const struct label *label, struct rivals *rivals) {
    struct patience patience = {0};
    for (uint64_t waited = 0;; waited = courier_wait(&patience)) {
        *rivals = count_rivals(receive, from, label);
        struct clock_letter *letter = nth_match(from, label, rivals->certain);
        if (letter || waited > (has_waited_in_vain ? 100 * MICROSECOND : LETTER_PATIENCE))
            return letter;
    }
}

/* Where it may be a later clock's message, that clock is taken too, and keeps this one's news for
 * whoever has the earlier message. A long backlog is not searched again for each of its messages.
 */
static void hear_later(struct strand *strand, const struct clock_letter *own, size_t rivals,
                       bool is_unsure, bool is_mixed) {
    enum { MOST_SEARCHED = 256 };
    size_t searched = 0;
    for (struct clock_letter *later = own->next; later && (is_unsure || rivals || is_mixed);
         later = later->next) {
        if (++searched > MOST_SEARCHED && !rivals) {
            strand_assume_order(strand);
            strand_release_to_all(strand);
            return;
        }
        if (!labels_match(&later->label, &own->label))
            continue;
        if (is_unsure || rivals || later->label.is_unsure || later->label.lane != own->label.lane) {
            strands.assumed += strand_acquire(strand, later->times);
            clock_join(later->times, own->times);
        }
        rivals -= rivals > 0;
    }
}

/* Not if one thread sent all the clocks here, and another after this one: its message was on its
 * way by then. That spares a probe, for which the library walks all unreceived messages. */
static bool may_be_overtaken(const struct clock_letter *own, int from) {
    return courier_letters_are_mixed(from) || !own->next || own->next->label.tag < 0;
}

static void hear(struct strand *strand, const struct receive *receive, int from, int tag,
                 bool takes_it) {
    const struct label label = {receive->route.channel, .tag = tag};
    struct rivals rivals;
    struct clock_letter *own = await_clock(receive, from, &label, &rivals);
    if (!own) {
        has_lost_count = has_waited_in_vain = true;
        strand_assume_order(strand);
        return;
    }
    strand_acquire(strand, own->times);
    bool is_unsure = has_lost_count || !label.channel;
    if (is_unsure || rivals.possible || own->label.is_unsure)
        courier_collect();
    else
        while (job.any_thread_multiple && may_be_overtaken(own, from) && courier_collect_one())
            continue;
    hear_later(strand, own, rivals.possible, is_unsure, courier_letters_are_mixed(from));
    if (takes_it)
        courier_discard(from, own);
}

static void hear_status(struct strand *strand, const struct receive *receive,
                        const MPI_Status *status, bool takes_it) {
    const struct route *route = &receive->route;
    int source = receive->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : receive->source;
    if (route->is_foreign || (unsigned)source >= (unsigned)route->peers.count)
        strand_assume_order(strand);
    else
        hear(strand, receive, roster_at(&route->peers, source),
             receive->tag == MPI_ANY_TAG ? status->MPI_TAG : receive->tag, takes_it);
}

void receive_finish(struct receive *receive, const MPI_Status *status) {
    int is_cancelled = false;
    if (status && receive->is_doubtful)
        library.Test_cancelled(status, &is_cancelled);
    struct strand *strand = races_enter();
    if (!status) {
        has_lost_count = true;
        strand_assume_order(strand);
    } else if (!is_cancelled) {
        hear_status(strand, receive, status, true);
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
    struct strand *strand = races_enter();
    link_receive(&probe);
    hear_status(strand, &probe, status, takes_it);
    unlink_receive(&probe);
    races_leave();
}
