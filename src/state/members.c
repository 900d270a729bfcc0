#include "state/members.h"

#include <stdio.h>
#include <stdlib.h>

bool members_assign(struct members *members, int *ranks, int count) {
    for (int i = 0; i < members->count; i++)
        sparse_set(&members->bits, (unsigned)members->ranks[i] / 64, 0);
    free(members->ranks);
    members->ranks = ranks;
    members->repeated = -1;
    for (members->count = 0; members->count < count; members->count++) {
        unsigned rank = (unsigned)ranks[members->count];
        uint64_t others = sparse_get(&members->bits, rank / 64);
        if (others >> rank % 64 & 1 && (int)rank > members->repeated)
            members->repeated = (int)rank;
        if (!sparse_set(&members->bits, rank / 64, others | UINT64_C(1) << rank % 64))
            return false;
    }
    return true;
}

void members_destroy(struct members *members) {
    free(members->ranks);
    sparse_destroy(&members->bits, NULL);
}

const char *ranks_text(const int *ranks, int known, int count, char *text, size_t size) {
    const size_t reserve = sizeof ", 2147483647, and 2147483647 more}";
    size_t length = (size_t)snprintf(text, size, "{");
    int shown = 0;
    for (; shown < known && length + reserve < size; shown++)
        length +=
            (size_t)snprintf(text + length, size - length, "%s%d", shown ? ", " : "", ranks[shown]);
    if (shown < count)
        snprintf(text + length, size - length, ", and %d more}", count - shown);
    else
        snprintf(text + length, size - length, "}");
    return text;
}

void group_cache_destroy(struct group_cache *cache) {
    for (int i = 0; i < CACHED_GROUPS; i++)
        members_destroy(&cache->entries[i].members);
}
