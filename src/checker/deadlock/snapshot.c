#include "checker/deadlock/snapshot.h"

#include "util/arithmetic.h"

#include <string.h>

void *snapshot_add(struct snapshot_writer *writer, enum fact_kind kind, uint64_t subject, int peer,
                   size_t body_size) {
    size_t size = sizeof(struct fact) + round_up(body_size, sizeof(uint64_t));
    if (size > writer->room - writer->snapshot->size) {
        writer->overflowed = true;
        return NULL;
    }
    struct fact *fact = (struct fact *)(void *)((char *)writer->snapshot + writer->snapshot->size);
    memset(fact, 0, size);
    fact->subject = subject;
    fact->peer = peer;
    fact->kind = (uint16_t)kind;
    fact->size = (uint32_t)size;
    writer->snapshot->size += (uint32_t)size;
    return fact + 1;
}

const struct fact *snapshot_next(const struct snapshot *snapshot, const struct fact *fact) {
    const char *next = fact ? (const char *)fact + fact->size : (const char *)(snapshot + 1);
    return next < (const char *)snapshot + snapshot->size ? (const void *)next : NULL;
}
