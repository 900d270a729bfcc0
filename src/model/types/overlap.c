#include "model/types/overlap.h"

#include <stdlib.h>

struct run {
    int64_t first;
    int64_t end;
    int owner;
};

struct runs {
    struct run *all;
    size_t count;
    size_t room;
    int owner;
};

static bool collect(void *context, int64_t first, int64_t end) {
    struct runs *runs = context;
    if (runs->count == runs->room)
        return false;
    runs->all[runs->count++] = (struct run){first, end, runs->owner};
    return true;
}

static int by_start(const void *a, const void *b) {
    const struct run *runs[] = {a, b};
    return (runs[0]->first > runs[1]->first) - (runs[0]->first < runs[1]->first);
}

/* With two owners, each may overlap itself. */
static bool find_common_byte(struct runs *runs, int owners, int64_t *byte) {
    int64_t reached[] = {INT64_MIN, INT64_MIN};
    qsort(runs->all, runs->count, sizeof *runs->all, by_start);
    for (const struct run *run = runs->all; run < runs->all + runs->count; run++) {
        *byte = run->first;
        if (run->first < reached[(run->owner + 1) % owners])
            return true;
        if (run->end > reached[run->owner])
            reached[run->owner] = run->end;
    }
    return false;
}

/* In growing portions, since an overlap in a huge layout usually shows among its first runs. */
static enum overlap_verdict search(const struct piece *pieces, int owners, int64_t *byte) {
    enum { GROWTH = 128 };
    enum overlap_verdict verdict = TOO_INTRICATE;
    for (size_t portion = MOST_RUNS / GROWTH / GROWTH;
         portion <= MOST_RUNS && verdict == TOO_INTRICATE; portion *= GROWTH) {
        struct runs runs = {.all = malloc((size_t)owners * portion * sizeof *runs.all)};
        if (!runs.all)
            break;
        bool is_whole = true;
        for (; runs.owner < owners; runs.owner++) {
            runs.room = runs.count + portion;
            is_whole &= piece_walk(&pieces[runs.owner], collect, &runs);
        }
        if (find_common_byte(&runs, owners, byte))
            verdict = OVERLAPPING;
        else if (is_whole)
            verdict = DISJOINT;
        free(runs.all);
    }
    return verdict;
}

enum overlap_verdict overlap_within(const struct piece *piece, int64_t *byte) {
    if (piece_is_disjoint(piece))
        return DISJOINT;
    /* Every copy meets the later ones as the first does, and that reaches only so many. */
    struct piece near = *piece;
    int64_t width = piece->child->end - piece->child->first;
    int64_t reached = piece->count > 1 && piece->stride ? (width - 1) / llabs(piece->stride) : 1;
    if (reached < piece->count)
        near.count = reached + 1;
    return search(&near, 1, byte);
}

enum overlap_verdict overlap_between(const struct piece *a, const struct piece *b) {
    int64_t first[2] = {0};
    int64_t end[2] = {0};
    piece_bounds(a, &first[0], &end[0]);
    piece_bounds(b, &first[1], &end[1]);
    if (end[0] <= first[1] || end[1] <= first[0])
        return DISJOINT;
    return search((struct piece[]){*a, *b}, 2, &(int64_t){0});
}
