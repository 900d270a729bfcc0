/* Lets the ranks of one host print each finding once. The table is in the node segment, and so is
 * open-addressed by hand. */
#pragma once

#include "util/compiler.h"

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

/* NULL until the node segment exists. All zeros is empty. */
INTERNAL struct node_findings {
    _Atomic bool has_failure; /* a finding that fails the job, if that is enforced */
    struct node_findings_item items[NODE_FINDINGS_ITEMS];
} * node_findings;

/* Returns whether the caller is to print the finding, and then set is_printed. Otherwise it is
 * printed, so the caller may go on to abort the job. `item` is NULL if there is no room. */
bool node_findings_claim(uint64_t fingerprint, struct node_findings_item **item);
