#include "state/types/signature.h"

#include "util/hash.h"

#include <stdbool.h>

struct signature signature_of_basic(uint64_t name, uint64_t representation) {
    return (struct signature){1,
                              hash_mix(1, name),
                              {hash_mix(1, name), hash_mix(1, representation)},
                              UINT64_C(0x9e3779b97f4a7c15)};
}

static void join(struct signature *signature, struct signature more) {
    for (int equivalence = 0; equivalence < EQUIVALENCES; equivalence++)
        signature->hash[equivalence] =
            signature->hash[equivalence] * more.shift + more.hash[equivalence];
    signature->shift = signature->length ? signature->shift * more.shift : more.shift;
    signature->length += more.length;
}

void signature_append(struct signature *signature, const struct signature *more, int64_t times) {
    if (times == 0 || more->length == 0)
        return;
    bool goes_on = signature->length == 0 || signature->pattern == more->pattern;
    for (struct signature doubled = *more;; join(&doubled, doubled)) {
        if (times & 1)
            join(signature, doubled);
        times /= 2;
        if (times == 0)
            break;
    }
    signature->pattern = goes_on ? more->pattern : signature->hash[BY_NAME];
}
