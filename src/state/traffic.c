#include "state/traffic.h"

#include <stdlib.h>

/* An unrelated difference of sums passes for so small a multiple of a hash once in 2^44. */
#define MOST_UNANSWERED (UINT64_C(1) << 20)

struct traffic traffic;

bool traffic_start(int ranks, bool concurrent) {
    traffic.flows = calloc((size_t)ranks, sizeof *traffic.flows);
    traffic.ranks = traffic.flows ? ranks : 0;
    traffic.concurrent = concurrent;
    return traffic.flows;
}

struct flow *flow_make(int peer) {
    static struct flow fallback;
    struct flow *fresh = calloc(1, sizeof *fresh);
    struct flow *earlier = NULL;
    if (!fresh) {
        traffic.doubted = true;
        return &fallback;
    }
    if (atomic_compare_exchange_strong(&traffic.flows[peer], &earlier, fresh))
        return fresh;
    free(fresh);
    return earlier;
}

/* Modulo 2^64, by Newton's method: each step doubles the bits that are right. */
static uint64_t inverse_of_odd(uint64_t number) {
    uint64_t inverse = number;
    for (int bits = 3; bits < 64; bits *= 2)
        inverse *= 2 - number * inverse;
    return inverse;
}

bool mark_is_unanswered(uint64_t mark, uint64_t other_sum, uint64_t comm, int tag) {
    uint64_t unanswered = (mark - other_sum) * inverse_of_odd(envelope_hash(comm, tag));
    return unanswered >= 1 && unanswered <= MOST_UNANSWERED;
}
