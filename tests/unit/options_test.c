#include "common/options.h"
#include "unit.h"
#include "util/compiler.h"

#include <string.h>

static struct options options;
static struct option_error error;

static bool read_variable(const char *variable, const char *value) {
    options = options_default();
    setenv(variable, value, 1);
    bool accepted = options_read_environment(&options, &error);
    unsetenv(variable);
    return accepted;
}

TEST(values_are_read_in_any_case_and_with_stray_spaces) {
    static const char *const off_on[] = {"0", "1", "False", "TRUE", " no", "Yes\r", "OFF", "on"};
    for (size_t i = 0; i < COUNT_OF(off_on); i++) {
        assert_true(read_variable("RMAGUARD_HALT", off_on[i]));
        assert_int_equal(options.halt, i % 2);
    }
    assert_true(read_variable("RMAGUARD_CHECKS", "Races "));
    assert_int_equal(options.checks, CHECKS_RACES);
    assert_true(read_variable("RMAGUARD_FIXUPS", " Library , LOCKS "));
    assert_int_equal(options.fixups, FIXUP_LIBRARY | FIXUP_LOCKS);
    assert_true(read_variable("RMAGUARD_FIXUPS", "NONE"));
    assert_int_equal(options.fixups, 0);
    assert_true(read_variable("RMAGUARD_FIXUPS", ""));
    assert_int_equal(options.fixups, FIXUPS_ALL);
    assert_true(read_variable("RMAGUARD_ERROR_EXITCODE", "255"));
    assert_int_equal(options.error_exitcode, 255);
    assert_true(read_variable("RMAGUARD_STALL_TIME", " 0\r"));
    assert_int_equal(options.stall_time, 0);
    assert_true(options.ends_deadlocks);
    assert_true(read_variable("RMAGUARD_DEADLOCK", "Report"));
    assert_false(options.ends_deadlocks);
}

TEST(a_bad_value_names_its_variable_and_the_choices) {
    static const char *const bad[][3] = {
        {"RMAGUARD_CHECKS", "rule", "off, rules, races or memory"},
        {"RMAGUARD_ENFORCE", "2", "yes/no"},
        {"RMAGUARD_DEADLOCK", "kill", "end or report"},
        {"RMAGUARD_SIGNALS", "maybe", "on or off"},
        {"RMAGUARD_FIXUPS", "locks,", "shared"},
        {"RMAGUARD_FIXUPS", "locks,none", "shared"},
        {"RMAGUARD_ERROR_EXITCODE", "0", "1 to 255"},
        {"RMAGUARD_ERROR_EXITCODE", "256", "1 to 255"},
        {"RMAGUARD_STALL_TIME", "-1", "seconds"},
        {"RMAGUARD_STALL_TIME", " ", "seconds"},
        {"RMAGUARD_STALL_TIME", "5m", "seconds"},
        {"RMAGUARD_ERROR_EXITCODE", "6x", "1 to 255"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(read_variable(bad[i][0], bad[i][1]));
        for (int part = 0; part < 3; part++)
            assert_non_null(strstr(error.text, bad[i][part]));
    }
}

TEST(enforcing_needs_checks) {
    assert_true(read_variable("RMAGUARD_CHECKS", "off") && options_validate(&options, &error));
    options.enforce = true;
    assert_false(options_validate(&options, &error));
}

static bool installs_handlers(const char *checks, const char *fixups, const char *signals) {
    setenv("RMAGUARD_CHECKS", checks, 1);
    setenv("RMAGUARD_FIXUPS", fixups, 1);
    assert_true(read_variable("RMAGUARD_SIGNALS", signals) && options_validate(&options, &error));
    unsetenv("RMAGUARD_CHECKS");
    unsetenv("RMAGUARD_FIXUPS");
    return options.signals;
}

TEST(signals_are_on_unless_there_is_nothing_to_do) {
    assert_true(installs_handlers("", "", ""));
    assert_true(installs_handlers("off", "locks", ""));
    assert_true(installs_handlers("rules", "none", ""));
    assert_false(installs_handlers("off", "none", ""));
    assert_true(installs_handlers("off", "none", "on"));
    assert_false(installs_handlers("", "", "Off"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read_in_any_case_and_with_stray_spaces),
        cmocka_unit_test(a_bad_value_names_its_variable_and_the_choices),
        cmocka_unit_test(enforcing_needs_checks),
        cmocka_unit_test(signals_are_on_unless_there_is_nothing_to_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
