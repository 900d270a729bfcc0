#include "fixups/window/layout.h"
#include "state/types/datatype.h"
#include "unit.h"

enum { MOST_RANKS = 12, HOSTS = 3, TRIALS = 3000 };

static int make_requests(struct segment_request *requests, uint64_t *seed) {
    int ranks = 1 + (int)random_below(seed, MOST_RANKS);
    int lowest[HOSTS] = {-1, -1, -1};
    unsigned page = 4096U << 2 * random_below(seed, 3);
    bool mostly_noncontig = random_below(seed, 2);
    for (int rank = 0; rank < ranks; rank++) {
        int *host = &lowest[random_below(seed, HOSTS)];
        *host = *host < 0 ? rank : *host;
        requests[rank] =
            (struct segment_request){.size = random_below(seed, 3) ? random_below(seed, 100000) : 0,
                                     .alignment = page,
                                     .host = *host,
                                     .noncontig = mostly_noncontig && random_below(seed, 20)};
    }
    return ranks;
}

TEST(a_hosts_segments_follow_each_other_in_rank_order_whatever_the_page_size) {
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct segment_request requests[MOST_RANKS];
        size_t offsets[2 * MOST_RANKS];
        struct layout layout = {.offsets = offsets};
        int ranks = make_requests(requests, &seed);
        int host = requests[ranks - 1].host;
        assert_true(lay_out(&layout, requests, ranks, host));
        size_t end = 0;
        for (int rank = 0; rank < ranks; rank++) {
            assert_true(requests[rank].noncontig || !layout.noncontig);
            if (requests[rank].host != host)
                continue;
            size_t step = layout.noncontig ? requests[rank].alignment : 1;
            assert_in_range(offsets[rank], end, end + step - 1);
            assert_int_equal(offsets[rank] % step, 0);
            end = offsets[rank] + (size_t)requests[rank].size;
        }
        assert_int_equal(layout.data_size, end);
    }
}

TEST(sizes_whose_sum_would_wrap_are_refused) {
    struct segment_request requests[3] = {{.size = INT64_MAX}, {.size = INT64_MAX}, {.size = 10}};
    size_t offsets[6];
    assert_false(lay_out(&(struct layout){.offsets = offsets}, requests, 3, 0));
}

static int64_t small_or_huge(uint64_t *seed) {
    int64_t small = (int64_t)random_below(seed, 41) - 20;
    return random_below(seed, 8) ? small : small * (INT64_MAX / 21);
}

TEST(a_span_is_inside_exactly_when_every_instance_is) {
    uint64_t seed = 2;
    int inside = 0;
    for (int trial = 0; trial < 100 * TRIALS; trial++) {
        struct shape shape = {1, small_or_huge(&seed), small_or_huge(&seed),
                              1 + random_below(&seed, 20)};
        struct span span = {small_or_huge(&seed), 1 + random_below(&seed, 8),
                            .window_size = random_below(&seed, 200)};
        int64_t count = 1 + random_below(&seed, 6);
        bool expected = true;
        for (int64_t i = 0; i < count; i++) {
            __int128_t first = (__int128_t)span.displacement * span.unit + shape.true_lb +
                               (__int128_t)i * shape.extent;
            expected &= first >= 0 && first + shape.true_extent <= span.window_size;
        }
        span_measure(&span, &shape, count);
        assert_int_equal(span_is_inside(&span), expected);
        inside += expected;
    }
    assert_true(inside > TRIALS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hosts_segments_follow_each_other_in_rank_order_whatever_the_page_size),
        cmocka_unit_test(sizes_whose_sum_would_wrap_are_refused),
        cmocka_unit_test(a_span_is_inside_exactly_when_every_instance_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
