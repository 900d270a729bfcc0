#include "journal/rank_set.h"

#include "allocate.h"

#include <stdlib.h>
#include <string.h>

enum { RANGES_SHOWN = 8 };

void rank_set_add(struct rank_set *set, int rank) {
    size_t at = set->count;
    while (at > 0 && set->ranks[at - 1] > rank)
        at--;
    if (at > 0 && set->ranks[at - 1] == rank)
        return;
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 4;
        set->ranks = checked(reallocarray(set->ranks, set->capacity, sizeof *set->ranks));
    }
    memmove(set->ranks + at + 1, set->ranks + at, (set->count - at) * sizeof *set->ranks);
    set->ranks[at] = rank;
    set->count++;
}

static int compare(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

bool rank_set_has(const struct rank_set *set, int rank) {
    return set->count && bsearch(&rank, set->ranks, set->count, sizeof rank, compare);
}

struct description {
    char *text;
    int ranges;
    long ranks;
    long left_out;
};

static void describe_range(struct description *description, int first, int last) {
    if (first > last)
        return;
    long length = (long)last - first + 1;
    description->ranks += length;
    if (description->ranges == RANGES_SHOWN) {
        description->left_out += length;
        return;
    }
    append(&description->text, "%s%d", description->ranges++ ? ", " : "", first);
    if (length > 1)
        append(&description->text, "%s%d", length == 2 ? ", " : "-", last);
}

static char *finish(struct description *description) {
    if (!description->text)
        return NULL;
    char *text = formatted("rank%s %s", description->ranks > 1 ? "s" : "", description->text);
    if (description->left_out)
        append(&text, " and %ld more", description->left_out);
    free(description->text);
    return text;
}

char *rank_set_describe(const struct rank_set *set) {
    struct description description = {0};
    for (size_t first = 0, last = 0; last < set->count; last++) {
        if (last + 1 < set->count && set->ranks[last + 1] == set->ranks[last] + 1)
            continue;
        describe_range(&description, set->ranks[first], set->ranks[last]);
        first = last + 1;
    }
    return finish(&description);
}

char *rank_set_describe_missing(const struct rank_set *set, int size) {
    struct description description = {0};
    int next = 0;
    for (size_t i = 0; i < set->count && set->ranks[i] < size; i++) {
        describe_range(&description, next, set->ranks[i] - 1);
        next = set->ranks[i] + 1;
    }
    describe_range(&description, next, size - 1);
    return finish(&description);
}

void rank_set_free(struct rank_set *set) {
    free(set->ranks);
    *set = (struct rank_set){0};
}
