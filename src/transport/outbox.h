/* Letters that are written under the ledgers' guard, to be sent once it is left. */
#pragma once

#include "transport/control_message.h"

struct pending_send {
    struct control_message message;
    int to; /* a rank of MPI_COMM_WORLD */
    uintptr_t request;
    struct pending_send *next;
};

INTERNAL _Atomic(struct pending_send *) outbox;

void outbox_add(int to, const struct control_message *message);

/* All of them, oldest first, from malloc. Needs no guard. */
struct pending_send *outbox_take(void);
