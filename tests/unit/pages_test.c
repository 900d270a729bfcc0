/* Reserving pages, also as a kernel before Linux 5.14 answers. */
#include "os/pages.h"
#include "unit.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void refuse_madvise(void) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 1),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}), 0);
}

/* A page past the end of its file cannot be had, as one of a full tmpfs cannot. */
static void reserve_within_and_past_a_file(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const int file = memfd_create("pages", 0);
    assert_int_equal(ftruncate(file, (off_t)(2 * page)), 0);
    char *memory = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    struct stat status;
    memory[0] = 7;
    assert_true(pages_reserve(memory + 8, page));
    assert_int_equal(fstat(file, &status), 0);
    assert_int_equal(status.st_blocks * 512, 2 * page);
    assert_int_equal(memory[0], 7);
    assert_false(pages_reserve(memory, 3 * page));
}

TEST(a_page_that_cannot_be_had_is_a_failure) {
    reserve_within_and_past_a_file();
    refuse_madvise();
    reserve_within_and_past_a_file();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_that_cannot_be_had_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
