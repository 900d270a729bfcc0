/* Lets the ranks of one host print each finding once. It stands in memory that they share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BULLETIN_ITEMS = 2048 };

struct bulletin_item {
    _Atomic uint64_t fingerprint;
    _Atomic uint64_t count;
    _Atomic uint32_t ranks;
    _Atomic bool is_printed;
};

/* All zeros is empty. */
struct bulletin {
    _Atomic bool has_failure; /* a finding that fails the job, if that is enforced */
    struct bulletin_item items[BULLETIN_ITEMS];
};

/* Returns whether the caller is to print it, and then to set is_printed. Otherwise it has been
 * printed, so the caller may go on to abort the job. `item` is NULL if there is no room. */
bool bulletin_claim(struct bulletin *bulletin, uint64_t fingerprint, struct bulletin_item **item);
