#include "transport/outbox.h"

#include "report/coverage.h"

#include <stdlib.h>

_Atomic(struct parcel *) outbox;

void outbox_add(int to, const struct letter *letter) {
    struct parcel *parcel = malloc(sizeof *parcel);
    if (!parcel) {
        coverage_gap("there was no memory to tell another rank of an epoch");
        return;
    }
    *parcel = (struct parcel){.letter = *letter, .to = to, .next = outbox};
    while (!atomic_compare_exchange_weak(&outbox, &parcel->next, parcel))
        continue;
}

struct parcel *outbox_take(void) {
    struct parcel *oldest = NULL;
    for (struct parcel *parcel = atomic_exchange(&outbox, NULL), *older = NULL; parcel;
         parcel = older) {
        older = parcel->next;
        parcel->next = oldest;
        oldest = parcel;
    }
    return oldest;
}
