#include "checker/matching/order.h"

#include "checker/matching/mismatches.h"
#include "transport/host.h"

static struct remote_call remote_call_of(const struct sequence_entry *sequence_entry,
                                         uint64_t number) {
    return (struct remote_call){
        .number = number,
        .site = portable_site_of(sequence_entry->site, host.ranks[host.own_node_rank]),
        .collective = sequence_entry->collective};
}

static void compare(struct collective_sequence *sequence, const struct matching_message *message) {
    const struct remote_call *theirs = &message->call;
    const struct sequence_entry *own = sequence_at(sequence, theirs->number);
    if (!own || sequence->is_broken || sync_states_are_damaged() ||
        sequence_entry_symbol(own->window, own->collective, own->site.call) ==
            sequence_entry_symbol(message->window, theirs->collective, theirs->site.call))
        return;
    bool on_same_window = own->window == message->window;
    sequence->is_broken =
        !on_same_window || (own->collective ^ theirs->collective) & COLLECTIVE_KIND;
    struct window_tag window = tag_of(sync_state_find(own->window));
    struct remote_call ours = remote_call_of(own, theirs->number);
    report_disagreement(&window, &ours, theirs, on_same_window);
}

static COLD void tell_neighbours(const struct sync_state *sync,
                                 const struct sequence_entry *sequence_entry) {
    struct matching_message message = {.topic = MESSAGE_COLLECTIVE,
                                       .reference = sync->sequence->id,
                                       .call =
                                           remote_call_of(sequence_entry, sync->sequence->count)};
    if (sync->rank > 0)
        sync_state_tell(sync, sync->rank - 1, message);
    if (sync->rank + 1 < sync->rank_map.count)
        sync_state_tell(sync, sync->rank + 1, message);
}

void check_order(struct sync_state *sync, struct callsite call, uint8_t collective) {
    struct collective_sequence *sequence = sync->sequence;
    if (collective != COLLECTIVE_CREATION) {
        sync->collectives++;
        sync->collective_history = sync->collective_history << COLLECTIVE_BITS | collective;
        sync->collective_sites[sync->collectives % COLLECTIVE_SITES] = call;
    }
    struct sequence_entry sequence_entry = {sync->id, call, collective};
    /* A rank that has missed a window numbers its calls unlike the others. */
    if (UNLIKELY(!sequence_add(sequence, &sequence_entry)) && !sync_states_are_damaged())
        tell_neighbours(sync, &sequence_entry);
    for (struct matching_message kept;
         UNLIKELY(sequence->ahead) && kept_take(&sequence->ahead, sequence->count, &kept);)
        compare(sequence, &kept);
}

void read_sequence_entry(const struct matching_message *message) {
    struct sync_state *sync = message->reference ? NULL : sync_state_find(message->window);
    struct collective_sequence *sequence = sync ? sync->sequence : NULL;
    if (message->reference)
        sequence = sequence_of(message->reference);
    if (sequence && message->call.number > sequence->count)
        kept_add(&sequence->ahead, message);
    else if (sequence)
        compare(sequence, message);
}
