/* Lets the ranks of one host print each finding once. It stands in memory that they share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { NODE_FINDINGS_ITEMS = 2048 };

struct node_findings_item {
    _Atomic uint64_t fingerprint;
    _Atomic uint64_t count;
    _Atomic uint32_t ranks;
    _Atomic bool is_printed;
};

/* All zeros is empty. */
struct node_findings {
    _Atomic bool has_failure; /* a finding that fails the job, if that is enforced */
    struct node_findings_item items[NODE_FINDINGS_ITEMS];
};

/* Returns whether the caller is to print it, and then to set is_printed. Otherwise it has been
 * printed, so the caller may go on to abort the job. `item` is NULL if there is no room. */
bool node_findings_claim(struct node_findings *node_findings, uint64_t fingerprint,
                         struct node_findings_item **item);
