/* The table of return addresses has no bound, and a walk survives any stack. */
#include "os/unwinder.h"
#include "report/symbols/known_frames.h"
#include "unit.h"

#include <sys/mman.h>

enum { SITES = 100000, THREADS = 4 };

static char code[SITES];

static void *add_and_find(void *thread) {
    for (uint32_t i = (uint32_t)(intptr_t)thread; i < SITES; i += THREADS) {
        known_frame_add(code + i, 8 + i, 0);
        REQUIRE(known_frame_find(code + i));
    }
    return NULL;
}

TEST(every_site_is_kept_while_the_table_grows) {
    run_threads(THREADS, add_and_find);
    for (uint32_t i = 0; i < SITES; i++)
        assert_int_equal(known_frame_find(code + i)->size, 8 + i);
}

static bool count_frame(const struct unwound *frame, void *count) {
    (void)frame;
    ++*(int *)count;
    return false;
}

TEST(a_walk_ends_at_a_stack_that_cannot_be_read) {
    const void *here = __builtin_return_address(0);
    char *gone = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int frames = 0;
    unwind_here(here, count_frame, &frames);
    assert_true(frames > 2);
    frames = 0;
    unwind_at(here, gone + 4096, gone + 8192, count_frame, &frames);
    assert_int_equal(frames, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_site_is_kept_while_the_table_grows),
        cmocka_unit_test(a_walk_ends_at_a_stack_that_cannot_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
