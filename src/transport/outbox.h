/* Letters that are written under the ledgers' guard, to be sent once it is left. */
#pragma once

#include "transport/control_message.h"

struct parcel {
    struct letter letter;
    int to; /* a rank of MPI_COMM_WORLD */
    uintptr_t request;
    struct parcel *next;
};

INTERNAL _Atomic(struct parcel *) outbox;

void outbox_add(int to, const struct letter *letter);

/* All of them, oldest first, from malloc. Needs no guard. */
struct parcel *outbox_take(void);
