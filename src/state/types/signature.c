#include "state/types/signature.h"

#include "state/types/typemap.h"
#include "util/hash.h"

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

static int64_t length_of(const struct piece *piece) {
    return piece->count * piece->child->signature.length;
}

/* Goes down to the basic type at `place`, and gathers all that comes before it. */
static const struct datatype *descend(const struct piece *piece, int64_t place,
                                      struct signature *before) {
    for (;;) {
        const struct typemap *child = piece->child;
        signature_append(before, &child->signature, place / child->signature.length);
        place %= child->signature.length;
        if (child->leaf)
            return child->leaf;
        for (piece = child->pieces; place >= length_of(piece); piece++) {
            signature_append(before, &piece->child->signature, piece->count);
            place -= length_of(piece);
        }
    }
}

static bool begin_alike(const struct piece *a, const struct piece *b, int64_t length,
                        enum equivalence equivalence) {
    struct signature starts[2] = {0};
    descend(a, length, &starts[0]);
    descend(b, length, &starts[1]);
    return starts[0].hash[equivalence] == starts[1].hash[equivalence];
}

int64_t first_difference(const struct piece *a, const struct piece *b,
                         enum equivalence equivalence) {
    int64_t unlike = length_of(a) < length_of(b) ? length_of(a) : length_of(b);
    if (unlike == 0 || a->child->signature.pattern == b->child->signature.pattern)
        return -1;
    if (!begin_alike(a, b, 1, equivalence))
        return 0;
    if (begin_alike(a, b, unlike, equivalence))
        return -1;
    int64_t alike = 1;
    while (unlike - alike > 1) {
        int64_t middle = alike + (unlike - alike) / 2;
        *(begin_alike(a, b, middle, equivalence) ? &alike : &unlike) = middle;
    }
    return alike;
}

const struct datatype *basic_type_at(const struct piece *piece, int64_t place) {
    return descend(piece, place, &(struct signature){0});
}
