/* What is said to the launcher, and that nobody else hears it. */
#include "os/hydra.h"
#include "unit.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void connect_launcher(int ends[2]) {
    char number[16];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    snprintf(number, sizeof number, "%d", ends[0]);
    setenv("PMI_FD", number, 1);
    setenv("MPI_LOCALNRANKS", "1", 1);
}

static const char *heard_at(int end) {
    static char text[64];
    ssize_t length = read(end, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

TEST(the_status_reaches_hydra) {
    int ends[2];
    connect_launcher(ends);
    hydra_find();
    hydra_abort(66);
    assert_string_equal(heard_at(ends[1]), "cmd=abort exitcode=066\n");
}

TEST(another_launcher_is_left_alone) {
    int ends[2];
    connect_launcher(ends);
    unsetenv("MPI_LOCALNRANKS");
    hydra_find();
    hydra_abort(66);
    assert_string_equal(heard_at(ends[1]), "");
}

TEST(a_socket_that_took_the_number_is_left_alone) {
    int ends[2];
    int others[2];
    connect_launcher(ends);
    hydra_find();
    connect_launcher(others);
    assert_int_equal(dup2(others[0], ends[0]), ends[0]);
    hydra_abort(66);
    assert_string_equal(heard_at(others[1]), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_status_reaches_hydra),
        cmocka_unit_test(another_launcher_is_left_alone),
        cmocka_unit_test(a_socket_that_took_the_number_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
