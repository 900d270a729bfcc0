#include "model/members.h"

#include "base/arithmetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool members_assign(struct members *members, int window_size, int *ranks, int count) {
    if (!members->bits)
        members->bits = calloc((size_t)window_size / 64 + 1, sizeof *members->bits);
    if (!members->bits) {
        free(ranks);
        return false;
    }
    for (int i = 0; i < members->count; i++)
        members->bits[members->ranks[i] / 64] = 0;
    for (int i = 0; i < count; i++)
        members->bits[ranks[i] / 64] |= UINT64_C(1) << (ranks[i] % 64);
    free(members->ranks);
    members->ranks = ranks;
    members->count = count;
    return true;
}

int members_repeated(const struct members *members) {
    size_t count = (size_t)members->count;
    int *sorted = count > 1 ? malloc(count * sizeof *sorted) : NULL;
    if (!sorted)
        return -1;
    qsort(memcpy(sorted, members->ranks, count * sizeof *sorted), count, sizeof *sorted,
          compare_ranks);
    int repeated = -1;
    for (size_t i = 1; i < count; i++)
        if (sorted[i] == sorted[i - 1])
            repeated = sorted[i];
    free(sorted);
    return repeated;
}

void members_destroy(struct members *members) {
    free(members->ranks);
    free(members->bits);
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
