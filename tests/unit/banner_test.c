/* Libraries that the suite cannot run, by their recorded banners and their file names. */
#include "common/banner.h"
#include "common/known_faults.h"
#include "os/modules.h"
#include "unit.h"

#include <string.h>

static void assert_banner(const char *recorded, const char *name, const char *device) {
    char banner[256];
    char text[96];
    snprintf(banner, sizeof banner, "%s", recorded);
    banner_device(banner, text, sizeof text);
    assert_string_equal(text, device);
    banner_shorten(banner, text, sizeof text);
    assert_string_equal(text, name);
}

TEST(each_banner_gives_its_name_and_device) {
    assert_banner(
        "MPICH Version:\t4.0.2\nMPICH Release date:\tThu Apr  7\nMPICH Device:\tch4:ucx\n",
        "MPICH 4.0.2", "ch4:ucx");
    assert_banner("MVAPICH2 Version      :\t2.3.6\nMVAPICH2 Release date :\tMon March 29 22:00:00 "
                  "EST 2021\nMVAPICH2 Device       :\tch3:mrail\nMVAPICH2 configure    :\t",
                  "MVAPICH 2.3.6", "ch3:mrail");
    assert_banner(
        "MPI VERSION    : CRAY MPICH version 8.1.22.12 (ANL base 3.4a2)\nMPI BUILD INFO :",
        "Cray MPICH 8.1.22.12", "");
    assert_banner("MPI VERSION    : CRAY MPICH version 7.7.15 (ANL base 3.2)\n",
                  "Cray MPICH 7.7.15", "ch3");
    assert_banner("Open MPI v4.1.4, package: Debian OpenMPI", "Open MPI 4.1.4", "");
}

TEST(mvapich2_has_the_faults_of_its_family_and_not_those_of_ch4) {
    assert_non_null(known_fault_of_probe("MVAPICH 2.3.6", "polling", WHEN_ACCEPTED));
    assert_null(known_fault_of_probe("MVAPICH 2.3.6", "pscw-groups", WHEN_ACCEPTED));
}

TEST(vendors_file_names_are_the_librarys) {
    assert_true(is_part_of_mpi("/opt/cray/pe/lib64/libmpi_gnu_123.so.12"));
    assert_true(is_part_of_mpi("/opt/cray/pe/lib64/libmpi_cray.so.12"));
    assert_true(is_part_of_mpi("/opt/openmpi-6/lib/libopen_mpi.so.0"));
    assert_false(is_part_of_mpi("/home/user/libmpi_helpers.so"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_banner_gives_its_name_and_device),
        cmocka_unit_test(mvapich2_has_the_faults_of_its_family_and_not_those_of_ch4),
        cmocka_unit_test(vendors_file_names_are_the_librarys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
