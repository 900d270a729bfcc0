/* The recorder against a map of every byte, and the search for polling on compiled code. */
#include "checker/races/accesses/instructions.h"
#include "checker/races/accesses/polling.h"
#include "instrument/recorder.h"
#include "unit.h"

#include <string.h>

enum { BASE = 4096, BYTES = 4096, SITES = 6, SITE_SPACING = 1 << OPEN_BITS };

static struct feed source = {.mask = MAP_SIZE - 1};

static struct recorder *make_recorder(uint32_t room) {
    struct recorder *recorder = calloc(1, sizeof *recorder + room * sizeof(struct run));
    assert_non_null(recorder);
    recorder->log_room = room;
    return recorder;
}

/* The sites share two slots, and are too far apart to be taken for one loop's. */
TEST(runs_hold_exactly_the_bytes_of_each_site) {
    for (uint64_t round = 0; round < 200; round++) {
        static bool touched[SITES][2][BYTES], recorded[SITES][2][BYTES];
        uint64_t seed = round;
        struct recorder *recorder = make_recorder(64 + random_below(&seed, 2000));
        unsigned span = 64 + random_below(&seed, BYTES - 128);
        memset(touched, 0, sizeof touched);
        memset(recorded, 0, sizeof recorded);
        for (unsigned i = 0, site = 0, at = 0; i < 3000; i++) {
            unsigned size = 1U << random_below(&seed, 4);
            unsigned stores = random_below(&seed, 8) == 0;
            site = random_below(&seed, 4) ? site : random_below(&seed, SITES);
            at = random_below(&seed, 4) && at < span ? at : random_below(&seed, span);
            recorder_note(&source, recorder, access_key((site + 1UL) * SITE_SPACING, stores),
                          BASE + at, BASE + at + size);
            memset(&touched[site][stores][at], true, size);
            at += size;
        }
        recorder_close(recorder);
        for (const struct run *run = recorder->log; run < recorder->log + recorder->log_count;
             run++)
            memset(&recorded[site_of_run(run) / SITE_SPACING - 1][run->key & ACCESS_STORES]
                            [run->first - BASE],
                   true, run->end - run->first);
        for (size_t i = 0; i < sizeof touched; i++)
            assert_true(((bool *)recorded)[i] == ((bool *)touched)[i] ||
                        (recorder->has_overflowed && ((bool *)touched)[i]));
        free(recorder);
    }
}

TEST(columns_fold_into_rows) {
    enum { SIDE = 100 };
    struct recorder *recorder = make_recorder(8 * SIDE);
    for (uint64_t column = 0; column < SIDE; column++)
        for (uint64_t at = BASE + column; at < BASE + SIDE * SIDE; at += SIDE)
            recorder_note(&source, recorder, access_key(1, 0), at, at + 1);
    recorder_close(recorder);
    assert_false(recorder->has_overflowed);
    free(recorder);
}

#ifdef __x86_64__
static enum polling polling_of(const char *code) {
    return polling_of_load((uintptr_t)code + 1, false);
}

#define LOAD "\x8b\x07"       /* mov (%rdi), %eax */
#define TEST_IT "\x85\xc0"    /* test %eax, %eax */
#define TEST_OTHER "\x85\xf6" /* test %esi, %esi */
#define COUNT "\x83\xc1\x01"  /* add $1, %ecx */
#define FORGET "\xb8\0\0\0\0" /* mov $0, %eax */
#define IF_ZERO "\x74"
#define IF_NOT_ZERO "\x75"
#define IDLE "\x90\x90\x90\x90\x90\x90\x90\x90"
#define RETURN "\xc3"

TEST(polling_is_told_from_other_loads) {
    instructions_start();
    if (!instructions_can_be_read())
        skip();
    assert_int_equal(polling_of(LOAD TEST_IT IF_ZERO "\xfa" RETURN), POLLS_SURELY);
    assert_int_equal(polling_of(LOAD TEST_IT IF_NOT_ZERO "\x06" LOAD TEST_IT IF_ZERO "\xfa" RETURN),
                     POLLS_SURELY);
    assert_int_equal(polling_of(LOAD COUNT TEST_IT IF_ZERO "\xf7" RETURN), POLLS_MAYBE);
    assert_int_equal(polling_of(LOAD TEST_IT IF_ZERO "\x00" IDLE IDLE IF_ZERO "\xfe" RETURN),
                     POLLS_NOT);
    assert_int_equal(polling_of(LOAD RETURN), POLLS_MAYBE);
    assert_int_equal(polling_of(LOAD TEST_OTHER IF_ZERO "\xfa" FORGET RETURN), POLLS_NOT);
    assert_int_equal(polling_of(LOAD TEST_IT IF_ZERO "\x03" COUNT RETURN), POLLS_NOT);
}
#endif

static size_t calls_of(const struct recorder *recorder, uint64_t addresses[]) {
    size_t count = 0;
    unsigned context = (unsigned)(recorder->context_bits >> CONTEXT_SHIFT);
    for (; context > OUTERMOST_CONTEXT; context = recorder->contexts[context].outer)
        addresses[count++] = recorder->contexts[context].address;
    assert_int_equal(context, OUTERMOST_CONTEXT);
    return count;
}

/* A jump leaves several calls at once, and only the next stack pointer shows it. */
TEST(a_context_is_the_calls_in_progress) {
    enum { DEEPEST = 12, TOP = 1000 };
    struct recorder *recorder = make_recorder(64);
    uint64_t seed = 1;
    uint64_t calls[DEEPEST] = {0};
    for (unsigned step = 0, depth = 0; step < 100000; step++) {
        const bool jumps = random_below(&seed, 8) == 0;
        depth = jumps ? random_below(&seed, depth + 1) : depth;
        if (depth < DEEPEST && (jumps || depth == 0 || random_below(&seed, 3))) {
            calls[depth] = BASE + 4 * depth + random_below(&seed, 4);
            recorder_call(recorder, calls[depth], TOP - depth);
            depth++;
        } else {
            recorder_unwind(recorder, TOP - --depth);
        }
        recorder_tidy_contexts(recorder);
        recorder_note(&source, recorder, access_key(BASE, 0), BASE, BASE + 1);
        uint64_t found[DEEPEST] = {0};
        assert_int_equal(calls_of(recorder, found), depth);
        for (unsigned i = 0; i < depth; i++)
            assert_int_equal(found[i], calls[depth - 1 - i]);
    }
    free(recorder);
}

TEST(two_callers_that_take_turns_do_not_fill_the_log) {
    enum { ROOM = 1024, TOP = 1000 };
    struct recorder *recorder = make_recorder(ROOM);
    for (uint64_t at = BASE; at < BASE + 100 * ROOM; at++) {
        recorder_call(recorder, BASE + at % 2, TOP);
        recorder_note(&source, recorder, access_key(BASE, ACCESS_STORES), at, at + 1);
        recorder_unwind(recorder, TOP);
    }
    recorder_close(recorder);
    assert_false(recorder->has_overflowed);
    free(recorder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_hold_exactly_the_bytes_of_each_site),
        cmocka_unit_test(columns_fold_into_rows),
        cmocka_unit_test(a_context_is_the_calls_in_progress),
        cmocka_unit_test(two_callers_that_take_turns_do_not_fill_the_log),
#ifdef __x86_64__
        cmocka_unit_test(polling_is_told_from_other_loads),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
