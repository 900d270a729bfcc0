/* What is remembered of the code at each site, with a pretend decoder. */
#include "checker/races/accesses/instructions.h"
#include "checker/races/accesses/polling.h"
#include "unit.h"

enum { FIRST_SITE = 0x400000, SITES = 50000, SPACING = 12 };

static long decodings;

static uint64_t site_of(int index) {
    return FIRST_SITE + (uint64_t)index * SPACING;
}

static bool spins(uint64_t address) {
    return (address - FIRST_SITE) % (UINT64_C(3) * SPACING) == 0;
}

bool instructions_can_be_read(void) {
    return true;
}

/* Every third site branches to itself on what it loads. All else leaves. */
bool instruction_at(uint64_t address, struct instruction *instruction) {
    decodings++;
    *instruction = (struct instruction){spins(address) ? BRANCHES : GOES_ANYWHERE,
                                        .next = address + 1, .destination = address, .loads = true};
    return true;
}

/* An instruction's site is one past its start, and a call's is where it returns to. */
static void ask_of_every_site(void) {
    for (int i = 0; i < SITES; i++) {
        assert_int_equal(polling_of_load(site_of(i) + 1, false), i % 3 ? POLLS_NOT : POLLS_SURELY);
        assert_int_equal(may_be_repeated(site_of(i)), i % 3 == 0);
    }
}

TEST(a_large_program_is_decoded_once) {
    ask_of_every_site();
    const long first_turn = decodings;
    ask_of_every_site();
    assert_true(first_turn >= SITES);
    assert_in_range(decodings - first_turn, 0, first_turn / 20);
}

TEST(each_kind_of_question_has_its_own_answer) {
    const uint64_t site = site_of(3 * SITES) + 1;
    assert_int_equal(polling_of_load(site, false), POLLS_SURELY);
    assert_int_equal(polling_of_load(site, true), POLLS_NOT);
    assert_false(may_be_repeated(site));
    assert_int_equal(polling_of_load(site, false), POLLS_SURELY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_program_is_decoded_once),
        cmocka_unit_test(each_kind_of_question_has_its_own_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
