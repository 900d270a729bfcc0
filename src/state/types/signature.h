/* A sequence of basic types as a polynomial hash, so that two can be compared at once however they
 * were put together and however long they are. */
#pragma once

#include <stdint.h>

/* What makes two basic types the same. */
enum equivalence { BY_NAME, BY_REPRESENTATION, EQUIVALENCES };

/* All zeros is the empty sequence. */
struct signature {
    int64_t length;
    uint64_t pattern; /* equal for two that repeat one shorter sequence; not always the reverse */
    uint64_t hash[EQUIVALENCES];
    uint64_t shift; /* the multiplier to the power of the length */
};

struct signature signature_of_basic(uint64_t name, uint64_t representation);

void signature_append(struct signature *signature, const struct signature *more, int64_t times);
