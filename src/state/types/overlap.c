#include "state/types/overlap.h"

#include "report/coverage.h"
#include "report/limits.h"
#include "util/arithmetic.h"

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

/* In growing batches, since an overlap in a huge layout usually shows among its first runs. */
static enum overlap_verdict sort_runs(const struct piece *pieces, int owners, int64_t *byte) {
    enum { GROWTH = 128, MOST_RUNS = 1 << 20 };
    enum overlap_verdict verdict = TOO_COMPLEX;
    for (size_t batch = MOST_RUNS / GROWTH / GROWTH; batch <= MOST_RUNS && verdict == TOO_COMPLEX;
         batch *= GROWTH) {
        struct runs runs = {.all = malloc((size_t)owners * batch * sizeof *runs.all)};
        if (!runs.all)
            break;
        bool is_whole = true;
        for (; runs.owner < owners; runs.owner++) {
            runs.room = runs.count + batch;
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

/* One bit for each byte from `first` on. */
struct bitmap {
    uint64_t *words;
    int64_t first, end;
    bool marks, tests;
    bool is_hit;
    int64_t hit;
};

static bool visit_bits(void *context, int64_t first, int64_t end) {
    struct bitmap *bitmap = context;
    first = first > bitmap->first ? first : bitmap->first;
    end = end < bitmap->end ? end : bitmap->end;
    while (first < end) {
        uint64_t bit = (uint64_t)(first - bitmap->first);
        uint64_t length = smaller(64 - bit % 64, (uint64_t)(end - first));
        uint64_t mask = UINT64_MAX >> (64 - length) << bit % 64;
        uint64_t *word = &bitmap->words[bit / 64];
        if (bitmap->tests && *word & mask) {
            bitmap->is_hit = true;
            bitmap->hit = first + __builtin_ctzll((*word & mask) >> bit % 64);
            return false;
        }
        if (bitmap->marks)
            *word |= mask;
        first += (int64_t)length;
    }
    return true;
}

/* For more runs than are worth keeping. Only the bytes from `first` to `end` can come twice. */
static enum overlap_verdict mark_runs(const struct piece *pieces, int owners, int64_t first,
                                      int64_t end, int64_t *byte) {
    uint64_t width = (uint64_t)(end - first);
    if (!WITHIN_LIMIT(INTERLEAVED_GIB, ((width - 1) >> 30) + 1))
        return TOO_COMPLEX;
    struct bitmap bitmap = {calloc(width / 64 + 1, sizeof *bitmap.words), first, end, .marks = true,
                            .tests = owners == 1};
    if (!bitmap.words) {
        coverage_gap("there was no memory to compare the runs of a datatype");
        return TOO_COMPLEX;
    }
    bool is_whole = piece_walk(&pieces[0], visit_bits, &bitmap);
    bitmap.marks = false;
    bitmap.tests = true;
    is_whole = is_whole && (owners == 1 || piece_walk(&pieces[1], visit_bits, &bitmap));
    free(bitmap.words);
    *byte = bitmap.hit;
    if (bitmap.is_hit)
        return OVERLAPPING;
    return is_whole ? DISJOINT : TOO_COMPLEX;
}

static enum overlap_verdict search(const struct piece *pieces, int owners, int64_t *byte) {
    int64_t first = INT64_MIN;
    int64_t end = INT64_MAX;
    for (int owner = 0; owner < owners; owner++) {
        int64_t own_first = 0;
        int64_t own_end = 0;
        piece_bounds(&pieces[owner], &own_first, &own_end);
        first = own_first > first ? own_first : first;
        end = own_end < end ? own_end : end;
    }
    if (end <= first)
        return DISJOINT;
    enum overlap_verdict verdict = sort_runs(pieces, owners, byte);
    return verdict == TOO_COMPLEX ? mark_runs(pieces, owners, first, end, byte) : verdict;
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
    return search((struct piece[]){*a, *b}, 2, &(int64_t){0});
}
