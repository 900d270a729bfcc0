#include "harness/payload.h"

#include "harness/probe.h"
#include "util/hash.h"

static unsigned char byte_at(size_t index, int writer, uint64_t round) {
    uint64_t stride = hash_mix(round, (uint64_t)writer);
    return (unsigned char)((index + 1) * stride >> 56 | 1);
}

void payload_fill(unsigned char *bytes, size_t length, int writer, uint64_t round) {
    for (size_t i = 0; i < length; i++)
        bytes[i] = byte_at(i, writer, round);
}

void payload_check(const unsigned char *bytes, size_t length, int writer, uint64_t round,
                   const char *what) {
    /* From the end, which is written last and so is most likely to be late. */
    for (size_t i = length; i-- > 0;) {
        unsigned char found = bytes[i];
        if (found != byte_at(i, writer, round))
            fail("rank %d found wrong data from rank %d in %s: byte %zu of %zu was 0x%02x, not "
                 "0x%02x",
                 world.rank, writer, what, i, length, found, byte_at(i, writer, round));
    }
}
