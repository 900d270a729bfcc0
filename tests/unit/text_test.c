#include "report/text.h"
#include "state/members.h"
#include "unit.h"

#include <string.h>

static char printed[1024];

static FILE *capture(void) {
    FILE *out = fmemopen(printed, sizeof printed, "w");
    assert_non_null(out);
    return out;
}

TEST(a_name_cannot_forge_a_line_or_steer_the_terminal) {
    struct site site = {.role = "window",
                        .label = "window \"é\n\033[2J\xc0\xaf\xed\xa0\x80\" created",
                        .rank = 3,
                        .place = {.module = "app", .offset = 0x14f2}};
    struct finding finding = {.rule = "id",
                              .severity = SEVERITY_WARNING,
                              .message = "m",
                              .sites = &site,
                              .site_count = 1};
    FILE *out = capture();
    text_print_finding(out, &finding, NULL, false);
    fclose(out);
    assert_string_equal(printed, "rmaguard: warning: m [id]\n"
                                 "  window \"é\\x0a\\x1b[2J\\xc0\\xaf\\xed\\xa0\\x80\" created on "
                                 "rank 3, at app+0x14f2\n");
}

static const char *summary_of(struct summary summary) {
    FILE *out = capture();
    text_print_summary(out, &summary);
    fclose(out);
    return printed;
}

TEST(the_summary_says_what_was_not_checked) {
    assert_string_equal(
        summary_of(
            (struct summary){{0, 0, 1}, .ranks = 4, .asked = CHECKS_RULES, .ran = CHECKS_RULES}),
        "rmaguard: 1 error, 0 warnings on 4 ranks. Checked: rules. Not checked: races, memory "
        "(--checks).\n");
    assert_string_equal(
        summary_of((struct summary){.ranks = 1, .asked = CHECKS_RULES, .incomplete = "why"}),
        "rmaguard: 0 errors, 0 warnings on 1 rank. Checked: nothing. Not checked: rules, races, "
        "memory (rules was asked for, but did not run). Incomplete: why.\n");
}

TEST(a_long_group_is_shortened_to_fit) {
    enum { SIZE = 1000 };
    int ranks[SIZE];
    for (int i = 0; i < SIZE; i++)
        ranks[i] = SIZE - 1 - i;
    assert_string_equal(ranks_text(ranks, SIZE, SIZE, printed, 48),
                        "{999, 998, 997, and 997 more}");
    assert_string_equal(ranks_text(ranks, 1, 3, printed, 48), "{999, and 2 more}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_forge_a_line_or_steer_the_terminal),
        cmocka_unit_test(the_summary_says_what_was_not_checked),
        cmocka_unit_test(a_long_group_is_shortened_to_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
