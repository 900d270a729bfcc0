#include "report/node_findings.h"

#include <poll.h>
#include <stddef.h>

struct node_findings *node_findings;

/* The rank that came first may have been stopped or killed. */
static bool await_printing(const struct node_findings_item *item) {
    enum { PAUSE_MS = 2, PAUSES = 2500 };
    for (int pause = 0; pause < PAUSES && !item->is_printed; pause++)
        poll(NULL, 0, PAUSE_MS);
    return item->is_printed;
}

bool node_findings_claim(uint64_t fingerprint, struct node_findings_item **item) {
    for (size_t step = 0; node_findings && fingerprint && step < NODE_FINDINGS_ITEMS; step++) {
        *item = &node_findings->items[(fingerprint + step) % NODE_FINDINGS_ITEMS];
        uint64_t found = 0;
        bool is_first = atomic_compare_exchange_strong(&(*item)->fingerprint, &found, fingerprint);
        if (is_first || found == fingerprint) {
            (*item)->ranks++;
            return is_first || !await_printing(*item);
        }
    }
    *item = NULL;
    return true;
}
