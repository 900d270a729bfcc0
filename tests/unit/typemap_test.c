/* Type maps against their own expansion, element by element. */
#include "unit.h"

#include "report/coverage.h"
#include "state/types/datatype.h"
#include "state/types/overlap.h"

#include <string.h>

enum { BASICS = 3, MOST_ELEMENTS = 4096, HALF = 1 << 14, SEEDS = 4000 };

static struct datatype basics[BASICS];
static struct typemap leaves[BASICS];

/* The first two differ only in name. */
static int make_basics(__attribute__((unused)) void **state) {
    for (int i = 0; i < BASICS; i++) {
        leaves[i] = empty_typemap;
        leaves[i].size = leaves[i].end = i < 2 ? 2 : 4;
        leaves[i].leaf = leaves[i].basic = &basics[i];
        leaves[i].signature = signature_of_basic((uint64_t)i, i < 2);
    }
    return 0;
}

struct sample {
    struct piece row;
    int count;
    struct {
        int basic;
        int64_t at;
    } elements[MOST_ELEMENTS];
};

static int64_t draw(uint64_t *seed, int least, int most) {
    return least + (int)random_below(seed, (unsigned)(most - least + 1));
}

static void repeat(struct sample *sample, int from, struct piece piece) {
    int length = sample->count - from;
    for (int i = from; i < from + length; i++)
        sample->elements[i].at += piece.offset;
    for (int i = length; i < length * piece.count; i++) {
        sample->elements[from + i] = sample->elements[from + i % length];
        sample->elements[from + i].at += i / length * piece.stride;
    }
    sample->count = from + length * (int)piece.count;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` ends it */
static struct piece random_piece(uint64_t *seed, struct typemap_builder *builder, int depth,
                                 struct sample *sample) {
    int from = sample->count;
    struct piece piece = {0};
    if (depth == 0) {
        int basic = draw(seed, 0, 5) ? 0 : (int)draw(seed, 0, BASICS - 1);
        sample->elements[sample->count].basic = basic;
        sample->elements[sample->count++].at = 0;
        piece.child = &leaves[basic];
    } else {
        struct typemap *map = typemap_begin(builder);
        for (int64_t pieces = draw(seed, 1, 3); pieces > 0; pieces--)
            typemap_add(builder, map,
                        random_piece(seed, builder, (int)draw(seed, 0, depth - 1), sample));
        piece.child = typemap_finish(builder, map);
    }
    int64_t width = piece.child->end - piece.child->first;
    piece.offset = draw(seed, -30, 30) * 2;
    piece.count = draw(seed, 1, 3);
    piece.stride = draw(seed, 0, 1) ? width : draw(seed, -20, 20);
    repeat(sample, from, piece);
    return piece;
}

static void draw_sample(uint64_t *seed, struct typemap_builder *builder, struct sample *sample) {
    sample->count = 0;
    sample->row = random_piece(seed, builder, (int)draw(seed, 0, 3), sample);
}

/* Returns whether a byte comes twice. */
static bool paint(const struct sample *sample, int uses[2 * HALF]) {
    bool has_twice = false;
    memset(uses, 0, sizeof(int[2 * HALF]));
    for (int i = 0; i < sample->count; i++)
        for (int64_t byte = 0; byte < leaves[sample->elements[i].basic].size; byte++)
            has_twice |= uses[HALF + sample->elements[i].at + byte]++ > 0;
    return has_twice;
}

static int64_t difference_of(const struct sample *samples, enum equivalence equivalence) {
    for (int i = 0; i < samples[0].count && i < samples[1].count; i++) {
        int a = samples[0].elements[i].basic;
        int b = samples[1].elements[i].basic;
        if (equivalence == BY_NAME ? a != b : (a < 2) != (b < 2))
            return i;
    }
    return -1;
}

TEST(random_maps_agree_with_their_expansion) {
    static struct sample samples[2];
    static int uses[2][2 * HALF];
    int overlaps = 0;
    int differences = 0;
    for (uint64_t start = 0; start < SEEDS; start++) {
        uint64_t seed = start;
        struct typemap_builder builder = {0};
        draw_sample(&seed, &builder, &samples[0]);
        draw_sample(&seed, &builder, &samples[1]);
        bool has_twice = paint(&samples[0], uses[0]);
        int64_t byte = 0;
        assert_int_equal(overlap_within(&samples[0].row, &byte),
                         has_twice ? OVERLAPPING : DISJOINT);
        assert_true(!has_twice || uses[0][HALF + byte] > 1);

        bool share = false;
        paint(&samples[1], uses[1]);
        for (int i = 0; i < 2 * HALF; i++)
            share |= uses[0][i] && uses[1][i];
        assert_int_equal(overlap_between(&samples[0].row, &samples[1].row),
                         share ? OVERLAPPING : DISJOINT);

        for (enum equivalence equivalence = 0; equivalence < EQUIVALENCES; equivalence++)
            assert_int_equal(first_difference(&samples[0].row, &samples[1].row, equivalence),
                             difference_of(samples, equivalence));
        int64_t place = draw(&seed, 0, samples[0].count - 1);
        assert_ptr_equal(basic_type_at(&samples[0].row, place),
                         &basics[samples[0].elements[place].basic]);
        overlaps += has_twice;
        differences += difference_of(samples, BY_NAME) > 0;
        typemaps_free(builder.made);
    }
    assert_in_range(overlaps, SEEDS / 10, SEEDS * 9 / 10);
    assert_in_range(differences, SEEDS / 20, SEEDS * 9 / 10);
}

TEST(a_huge_transpose_is_decided_by_its_strides) {
    const int64_t side = 1000000;
    struct typemap_builder builder = {0};
    const struct typemap *column =
        typemap_of(&builder, (struct piece){&leaves[2], 0, side, 4 * side});
    int64_t byte = 0;
    assert_int_equal(builder.parts, 2);
    assert_int_equal(overlap_within(&(struct piece){column, 0, side, 4}, &byte), DISJOINT);
    assert_int_not_equal(overlap_within(&(struct piece){column, 0, side + 1, 4}, &byte), DISJOINT);
    assert_int_equal(overlap_within(&(struct piece){&leaves[2], 0, side * side, 2}, &byte),
                     OVERLAPPING);
    typemaps_free(builder.made);
}

TEST(a_list_with_a_stride_takes_one_piece) {
    struct typemap_builder builder = {0};
    struct typemap *map = typemap_begin(&builder);
    for (int64_t i = 0; i < 1000000; i++)
        typemap_add(&builder, map, (struct piece){&leaves[2], 12 * i, 1, 4});
    assert_int_equal(typemap_finish(&builder, map)->piece_count, 1);
    typemaps_free(builder.made);
}

/* Pairs of bytes at 0, 8, 16... and 2, 14, 26..., and one more at `extra`. */
static struct piece woven(struct typemap_builder *builder, int64_t scale, int64_t extra) {
    enum { RUNS = 600000 };
    struct typemap *map = typemap_begin(builder);
    typemap_add(builder, map, (struct piece){&leaves[0], 0, RUNS, 8 * scale});
    typemap_add(builder, map, (struct piece){&leaves[0], 2, RUNS, 12 * scale});
    typemap_add(builder, map, (struct piece){&leaves[1], extra, 1, 2});
    return (struct piece){typemap_finish(builder, map), 0, 1, 0};
}

TEST(more_runs_than_are_sorted) {
    struct typemap_builder builder = {0};
    const struct piece apart = woven(&builder, 1, 4), doubled = woven(&builder, 1, 4000016);
    int64_t byte = 0;
    assert_int_equal(overlap_within(&apart, &byte), DISJOINT);
    assert_int_equal(overlap_within(&doubled, &byte), OVERLAPPING);
    assert_int_equal(byte, 4000016);
    assert_int_equal(overlap_between(&apart, &(struct piece){&leaves[0], 12, 500000, 8}), DISJOINT);
    assert_int_equal(overlap_between(&apart, &(struct piece){&leaves[0], 5, 1, 2}), OVERLAPPING);
    assert_null(coverage_first_gap());
    const struct piece vast = woven(&builder, 1 << 20, 4);
    assert_int_equal(overlap_within(&vast, &byte), TOO_COMPLEX);
    assert_non_null(coverage_first_gap());
    typemaps_free(builder.made);
}

TEST(sizes_past_64_bits_fail) {
    struct typemap_builder builder = {0};
    typemap_of(&builder, (struct piece){&leaves[2], 0, INT64_MAX / 2, 0});
    assert_true(builder.has_failed);
    typemaps_free(builder.made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_maps_agree_with_their_expansion),
        cmocka_unit_test(more_runs_than_are_sorted), /* before any other gap */
        cmocka_unit_test(a_huge_transpose_is_decided_by_its_strides),
        cmocka_unit_test(a_list_with_a_stride_takes_one_piece),
        cmocka_unit_test(sizes_past_64_bits_fail),
    };
    return cmocka_run_group_tests(tests, make_basics, NULL);
}
