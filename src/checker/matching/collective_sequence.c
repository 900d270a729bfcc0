#include "checker/matching/collective_sequence.h"

#include <stdlib.h>

enum { BITS_PER_CALL = 16 };

/* Never dropped: a late letter would be read against a count that began anew. */
static struct collective_sequence *sequences;

struct collective_sequence *sequence_of(uint64_t rank_map_hash) {
    struct collective_sequence *sequence = NULL;
    HASH_FIND(hh, sequences, &rank_map_hash, sizeof rank_map_hash, sequence);
    if (sequence || !(sequence = calloc(1, sizeof *sequence)))
        return sequence;
    sequence->id = rank_map_hash;
    HASH_ADD(hh, sequences, id, sizeof sequence->id, sequence);
    if (HASH_WAS_ADDED(sequence))
        return sequence;
    free(sequence);
    return NULL;
}

uint64_t sequence_entry_symbol(uint64_t window, uint8_t collective, enum call call) {
    uint64_t flavour = collective == COLLECTIVE_CREATION ? call_without_large_count(call) : 0;
    return (window * CALL_COUNT + flavour) << COLLECTIVE_BITS | collective;
}

bool sequence_add(struct collective_sequence *sequence,
                  const struct sequence_entry *sequence_entry) {
    uint64_t symbol = sequence_entry_symbol(sequence_entry->window, sequence_entry->collective,
                                            sequence_entry->site.call);
    uint64_t *forecast = &sequence->forecasts[hash_slot(sequence->context, FORECAST_BITS)];
    bool foretold = *forecast == symbol;
    *forecast = symbol;
    sequence->context = sequence->context << BITS_PER_CALL | hash_slot(symbol, BITS_PER_CALL);
    sequence->recent[++sequence->count % SEQUENCE_ENTRIES_KEPT] = *sequence_entry;
    return foretold;
}

const struct sequence_entry *sequence_at(const struct collective_sequence *sequence,
                                         uint64_t number) {
    return sequence->count - number < SEQUENCE_ENTRIES_KEPT
               ? &sequence->recent[number % SEQUENCE_ENTRIES_KEPT]
               : NULL;
}
