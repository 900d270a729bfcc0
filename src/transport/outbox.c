#include "transport/outbox.h"

#include "report/coverage.h"

#include <stdlib.h>

_Atomic(struct pending_send *) outbox;

void outbox_add(int to, const struct control_message *message) {
    struct pending_send *send = malloc(sizeof *send);
    if (!send) {
        coverage_gap("there was no memory to tell another rank of an epoch");
        return;
    }
    *send = (struct pending_send){.message = *message, .to = to, .next = outbox};
    while (!atomic_compare_exchange_weak(&outbox, &send->next, send))
        continue;
}

struct pending_send *outbox_take(void) {
    struct pending_send *oldest = NULL;
    for (struct pending_send *send = atomic_exchange(&outbox, NULL), *older = NULL; send;
         send = older) {
        older = send->next;
        send->next = oldest;
        oldest = send;
    }
    return oldest;
}
