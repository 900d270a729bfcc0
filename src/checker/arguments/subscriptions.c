#include "checker/arguments/subscriptions.h"

#include "transport/outbox.h"

#include <stdlib.h>

static void write_to(const struct ledger *ledger, const struct partner *partner,
                     enum letter_kind kind, uint64_t detaches) {
    outbox_add(partner->world_rank, &(struct letter){.kind = (uint8_t)kind,
                                                     .window = ledger->id,
                                                     .writer = ledger->rank,
                                                     .reference = detaches});
}

void subscribe(struct ledger *ledger, int target, struct region_table *copy, uint32_t lines) {
    struct partner *partner = partner_of(ledger, target);
    free(partner ? partner->regions : copy);
    if (!partner)
        return;
    partner->regions = copy;
    partner->lines_read = lines;
    if (!partner->has_our_subscription)
        write_to(ledger, partner, LETTER_SUBSCRIPTION, copy->detaches);
    partner->has_our_subscription = true;
}

void extend_copy(struct ledger *ledger, int target, const struct region_table *more, uint32_t from,
                 uint32_t to) {
    struct partner *partner = partner_of(ledger, target);
    if (partner && partner->regions && partner->lines_read == from &&
        partner->regions->detaches == more->detaches && regions_merge(&partner->regions, more))
        partner->lines_read = to;
}

void tell_of_detach(struct ledger *ledger) {
    ledger->detaches++;
    for (struct partner *partner = ledger->first_partner; partner; partner = partner->next) {
        if (partner->is_subscriber)
            write_to(ledger, partner, LETTER_DETACHED, 0);
        partner->is_subscriber = false;
    }
}

void read_subscription_letter(struct ledger *ledger, const struct letter *letter) {
    struct partner *partner = ledger->window ? partner_of(ledger, letter->writer) : NULL;
    if (!partner)
        return;
    if (letter->kind == LETTER_DETACHED) {
        free(partner->regions);
        partner->regions = NULL;
        partner->has_our_subscription = false;
    } else if (letter->reference == ledger->detaches) {
        partner->is_subscriber = true;
    } else {
        write_to(ledger, partner, LETTER_DETACHED, 0);
    }
}
