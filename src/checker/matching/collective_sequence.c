#include "checker/matching/collective_sequence.h"

#include <stdlib.h>

enum { BITS_PER_CALL = 16 };

/* Never dropped: a late letter would be read against a count that began anew. */
static struct agenda *agendas;

struct agenda *agenda_of(uint64_t roster_hash) {
    struct agenda *agenda = NULL;
    HASH_FIND(hh, agendas, &roster_hash, sizeof roster_hash, agenda);
    if (agenda || !(agenda = calloc(1, sizeof *agenda)))
        return agenda;
    agenda->id = roster_hash;
    HASH_ADD(hh, agendas, id, sizeof agenda->id, agenda);
    if (HASH_WAS_ADDED(agenda))
        return agenda;
    free(agenda);
    return NULL;
}

uint64_t appointment_symbol(uint64_t window, uint8_t meeting, enum call call) {
    uint64_t flavour = meeting == MEETING_CREATION ? call_without_large_count(call) : 0;
    return (window * CALL_COUNT + flavour) << MEETING_BITS | meeting;
}

bool agenda_add(struct agenda *agenda, const struct appointment *appointment) {
    uint64_t symbol =
        appointment_symbol(appointment->window, appointment->meeting, appointment->site.call);
    uint64_t *forecast = &agenda->forecasts[hash_slot(agenda->context, FORECAST_BITS)];
    bool foretold = *forecast == symbol;
    *forecast = symbol;
    agenda->context = agenda->context << BITS_PER_CALL | hash_slot(symbol, BITS_PER_CALL);
    agenda->recent[++agenda->count % APPOINTMENTS_KEPT] = *appointment;
    return foretold;
}

const struct appointment *agenda_at(const struct agenda *agenda, uint64_t number) {
    return agenda->count - number < APPOINTMENTS_KEPT ? &agenda->recent[number % APPOINTMENTS_KEPT]
                                                      : NULL;
}
