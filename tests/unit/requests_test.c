#include "report/coverage.h"
#include "report/limits.h"
#include "state/requests.h"
#include "unit.h"

#include <stdlib.h>

static struct callsite site_of(uintptr_t number) {
    return (struct callsite){.address = (const void *)(number + 1), .thread = thread_id()};
}

/* Few variables share a handle, so each is found exactly, through every growth of the table. */
TEST(random_requests_agree_with_an_array) {
    enum { VARIABLES = 40000, SHARING = 8 };
    static bool is_open[VARIABLES];
    unsigned seed = 1;
    uint32_t count = 0;
    for (int step = 0; step < 10 * VARIABLES; step++) {
        uintptr_t i = (uintptr_t)rand_r(&seed) % VARIABLES;
        struct request_name name = {i / SHARING + 1, &is_open[i]};
        bool is_exact = false;
        if (is_open[i])
            assert_ptr_equal(open_requests_take(name, &is_exact).address, site_of(i).address);
        else
            open_requests_add(name, site_of(i));
        assert_int_equal(is_exact, is_open[i]);
        is_open[i] = !is_open[i];
        count = is_open[i] ? count + 1 : count - 1;
        assert_int_equal(open_request_count, count);
    }
    for (struct callsite made; (made = open_requests_take_leftover()).address; count--) {
        assert_true(is_open[(uintptr_t)made.address - 1]);
        is_open[(uintptr_t)made.address - 1] = false;
    }
    assert_int_equal(count, 0);
}

TEST(an_alias_makes_an_unknown_variable_unsure) {
    int variables[4];
    bool is_exact = false;
    for (size_t i = 0; i < 2; i++)
        open_requests_add((struct request_name){7, &variables[i]}, site_of(i));
    open_requests_add_alias((struct request_name){7, &variables[2]});
    assert_null(open_requests_take((struct request_name){7, &variables[3]}, &is_exact).address);
    open_requests_take((struct request_name){7, &variables[2]}, NULL);
    assert_ptr_equal(open_requests_take((struct request_name){7, &variables[3]}, &is_exact).address,
                     site_of(1).address);
}

TEST(a_record_lasts_while_it_is_open_or_followed) {
    int variables[3];
    struct race_request *part = (void *)variables;
    const struct request_name first = {9, &variables[0]};
    const struct request_name second = {9, &variables[1]};
    const struct request_name moved = {9, &variables[2]};
    bool is_exact = false;
    open_requests_add(first, site_of(0));
    assert_true(request_follow(first, part));
    struct request *record = request_oldest_followed(FOLLOWED_BY_VARIABLE, first);
    assert_ptr_equal(record->made.address, site_of(0).address);
    assert_null(request_oldest_followed(FOLLOWED_BY_VARIABLE, moved));

    open_requests_take(first, NULL);
    open_requests_add(second, site_of(1));
    assert_true(request_follow(second, part));
    assert_ptr_equal(request_oldest_followed(FOLLOWED_BY_HANDLE, moved), record);
    assert_ptr_equal(record->name.variable, first.variable);

    request_unfollow(record);
    request_unfollow(request_oldest_followed(FOLLOWED_BY_VARIABLE, second));
    assert_null(request_oldest_followed(FOLLOWED_BY_HANDLE, moved));
    assert_ptr_equal(open_requests_take(second, &is_exact).address, site_of(1).address);
    assert_int_equal(open_request_count, 0);
}

TEST(requests_past_the_limit_are_a_gap) {
    for (uintptr_t i = 0; i < MOST_REQUESTS; i++)
        open_requests_add((struct request_name){1, NULL}, site_of(i));
    assert_null(coverage_first_gap());
    for (uintptr_t i = 0; i < 2; i++) /* The newest stands outside the table. */
        open_requests_add((struct request_name){1, NULL}, site_of(i));
    assert_non_null(coverage_first_gap());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_requests_agree_with_an_array),
        cmocka_unit_test(an_alias_makes_an_unknown_variable_unsure),
        cmocka_unit_test(a_record_lasts_while_it_is_open_or_followed),
        cmocka_unit_test(requests_past_the_limit_are_a_gap),
    };
    requests_can_be_followed = true;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
