#include "checker/arguments/subscriptions.h"

#include "transport/outbox.h"

#include <stdlib.h>

static void write_to(const struct sync_state *sync, const struct partner *partner,
                     enum message_kind kind, uint64_t detaches) {
    outbox_add(partner->world_rank, &(struct control_message){.kind = (uint8_t)kind,
                                                              .window = sync->id,
                                                              .writer = sync->rank,
                                                              .reference = detaches});
}

void subscribe(struct sync_state *sync, int target, struct region_table *copy, uint32_t lines) {
    struct partner *partner = partner_of(sync, target);
    free(partner ? partner->regions : copy);
    if (!partner)
        return;
    partner->regions = copy;
    partner->lines_read = lines;
    if (!partner->has_our_subscription)
        write_to(sync, partner, MESSAGE_SUBSCRIPTION, copy->detaches);
    partner->has_our_subscription = true;
}

void extend_copy(struct sync_state *sync, int target, const struct region_table *more,
                 uint32_t from, uint32_t to) {
    struct partner *partner = partner_of(sync, target);
    if (partner && partner->regions && partner->lines_read == from &&
        partner->regions->detaches == more->detaches && regions_merge(&partner->regions, more))
        partner->lines_read = to;
}

void tell_of_detach(struct sync_state *sync) {
    sync->detaches++;
    for (struct partner *partner = sync->first_partner; partner; partner = partner->next) {
        if (partner->is_subscriber)
            write_to(sync, partner, MESSAGE_DETACHED, 0);
        partner->is_subscriber = false;
    }
}

void read_subscription_message(struct sync_state *sync, const struct control_message *message) {
    struct partner *partner = sync->window ? partner_of(sync, message->writer) : NULL;
    if (!partner)
        return;
    if (message->kind == MESSAGE_DETACHED) {
        free(partner->regions);
        partner->regions = NULL;
        partner->has_our_subscription = false;
    } else if (message->reference == sync->detaches) {
        partner->is_subscriber = true;
    } else {
        write_to(sync, partner, MESSAGE_DETACHED, 0);
    }
}
