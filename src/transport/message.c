#include "transport/message.h"

#include <stdlib.h>

enum { MOST_KINDS = 16 };

static message_receiver *receivers[MOST_KINDS];

int message_add_kind(message_receiver *receiver) {
    static int kinds;
    if (++kinds == MOST_KINDS) /* No input adds a kind, so this would end every test. */
        abort();
    receivers[kinds] = receiver;
    return kinds;
}

void message_deliver(struct message_header *header) {
    receivers[header->kind](header->from, header + 1, header->size);
}
