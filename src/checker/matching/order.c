#include "checker/matching/order.h"

#include "checker/matching/mismatches.h"

/* Equal for calls that match: a creation's flavour counts, but not whether it has a large count. */
static uint64_t symbol_of(uint64_t window, uint8_t collective, enum call call) {
    uint64_t flavour = collective == COLLECTIVE_CREATION ? call_without_large_count(call) : 0;
    return (window * CALL_COUNT + flavour) << COLLECTIVE_BITS | collective;
}

/* A program that makes a window in each step repeats itself only if the new ones are not called by
 * their ids. Ranks that have agreed so far mean the same window by such a name. */
static uint64_t name_for_prediction(struct collective_sequence *sequence,
                                    const struct sequence_entry *entry, uint64_t comm_id) {
    uint64_t *newest = sequence->newest_windows;
    if (entry->collective != COLLECTIVE_CREATION)
        return entry->window == newest[0] ? 1 : entry->window == newest[1] ? 2 : entry->window;
    newest[1] = newest[0];
    newest[0] = entry->window;
    return comm_id;
}

bool sequence_add(struct collective_sequence *sequence, const struct sequence_entry *entry,
                  uint64_t comm_id) {
    enum { BITS_PER_CALL = 16 };
    uint64_t symbol = symbol_of(name_for_prediction(sequence, entry, comm_id), entry->collective,
                                entry->site.call);
    uint64_t *prediction = &sequence->predictions[hash_slot(sequence->context, PREDICTION_BITS)];
    bool was_predicted = *prediction == symbol;
    *prediction = symbol;
    sequence->context = sequence->context << BITS_PER_CALL | hash_slot(symbol, BITS_PER_CALL);
    sequence->recent[++sequence->count % SEQUENCE_ENTRIES_KEPT] = *entry;
    return was_predicted;
}

static struct remote_call remote_call_of(const struct sequence_entry *entry, uint64_t number) {
    return (struct remote_call){number, own_site(entry->site), .collective = entry->collective};
}

static void compare(struct collective_sequence *sequence, const struct matching_message *message) {
    const struct remote_call *theirs = &message->call;
    const struct sequence_entry *own = &sequence->recent[theirs->number % SEQUENCE_ENTRIES_KEPT];
    bool is_forgotten = sequence->count - theirs->number >= SEQUENCE_ENTRIES_KEPT;
    if (is_forgotten || sequence->is_broken || sync_states_are_damaged ||
        symbol_of(own->window, own->collective, own->site.call) ==
            symbol_of(message->window, theirs->collective, theirs->site.call))
        return;
    bool on_same_window = own->window == message->window;
    sequence->is_broken =
        !on_same_window || (own->collective ^ theirs->collective) & COLLECTIVE_KIND;
    struct remote_call ours = remote_call_of(own, theirs->number);
    report_disagreement(window_label_of(sync_state_find(own->window)), &ours, theirs,
                        on_same_window);
}

static COLD void tell_neighbours(const struct sync_state *sync,
                                 const struct sequence_entry *entry) {
    struct matching_message message = {.topic = MESSAGE_COLLECTIVE,
                                       .reference = sync->sequence->id,
                                       .call = remote_call_of(entry, sync->sequence->count)};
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
    struct sequence_entry entry = {sync->id, call, collective};
    /* A rank that has missed a window numbers its calls unlike the others. */
    if (UNLIKELY(!sequence_add(sequence, &entry, sync->comm_id)) && !sync_states_are_damaged)
        tell_neighbours(sync, &entry);
    for (struct matching_message kept;
         UNLIKELY(sequence->ahead) && kept_take(&sequence->ahead, sequence->count, &kept);)
        compare(sequence, &kept);
}

void read_collective(const struct matching_message *message) {
    struct sync_state *sync = message->reference ? NULL : sync_state_find(message->window);
    struct collective_sequence *sequence = sync ? sync->sequence : NULL;
    if (message->reference)
        sequence = sequence_of(message->reference);
    if (sequence && message->call.number > sequence->count)
        kept_add(&sequence->ahead, message);
    else if (sequence)
        compare(sequence, message);
}
