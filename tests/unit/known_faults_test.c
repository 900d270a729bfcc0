#include "common/known_faults.h"
#include "unit.h"

#include <string.h>

static const char *name_of(const struct known_fault *fault) {
    return fault ? fault->name : "none";
}

TEST(a_row_needs_its_library_call_and_circumstances) {
    const unsigned alone = WHEN_REFUSED | WHEN_ONE_RANK;
    assert_string_equal(name_of(known_fault_of_call("Open MPI 4.1.4", "MPI_Win_create_c", alone)),
                        "one-process-window");
    assert_null(known_fault_of_call("Open MPI 5.0.1", "MPI_Win_create", alone));
    assert_null(known_fault_of_call("Open MPI 41.0", "MPI_Win_create", alone));
    assert_null(known_fault_of_call("Open MPI 4.1.4", "MPI_Win_create_keyval", alone));
    assert_null(known_fault_of_call("Open MPI 4.1.4", "MPI_Win_create", WHEN_REFUSED));
    assert_string_equal(name_of(known_fault_of_probe("MPICH 4.0.2", "odd-sizes", WHEN_ACCEPTED)),
                        "base-rounded-down");
    assert_null(known_fault_of_probe("MPICH 4.1", "odd-sizes", WHEN_ACCEPTED));
}

TEST(threads_are_not_sent_to_a_component_that_refuses_them) {
    const unsigned far = WHEN_REFUSED | WHEN_SEVERAL_HOSTS;
    assert_non_null(known_fault_of_call("Open MPI 4.1.4", "MPI_Win_allocate", far)->setting);
    assert_null(
        known_fault_of_call("Open MPI 4.1.4", "MPI_Win_allocate", far | WHEN_THREAD_MULTIPLE)
            ->setting);
}

/* A row that the manual lacks is printed, ready to be pasted. */
TEST(the_manual_has_each_row) {
    static char manual[1 << 16];
    FILE *file = fopen(DOCS "/library-faults.md", "r");
    assert_non_null(file);
    assert_true(fread(manual, 1, sizeof manual - 1, file) > 0);
    fclose(file);
    int missing = 0;
    for (const struct known_fault *fault = known_faults; fault->name; fault++) {
        char row[1024];
        snprintf(row, sizeof row, "| `%s` | %s | %s | %s |\n", fault->name, fault->libraries,
                 fault->effect, known_fault_remedy(fault).text);
        if (!strstr(manual, row) && ++missing)
            fputs(row, stdout);
        assert_true(strlen(known_fault_describe(fault).text) + 1 < sizeof(struct fault_text));
    }
    assert_int_equal(missing, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_needs_its_library_call_and_circumstances),
        cmocka_unit_test(threads_are_not_sent_to_a_component_that_refuses_them),
        cmocka_unit_test(the_manual_has_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
