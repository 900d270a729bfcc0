/* Deep work leaves the caller's stack alone, on a thread and in a signal handler. */
#include "os/own_stack.h"
#include "unit.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREADS = 4 };

static pthread_barrier_t all_inside;

static void fill_and_compare(void *mark) {
    volatile char frame[512 << 10];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = (char)(intptr_t)mark;
    pthread_barrier_wait(&all_inside);
    for (size_t i = 0; i < sizeof frame; i++)
        REQUIRE(frame[i] == (char)(intptr_t)mark);
    errno = EIO;
}

static void go_deeper(void *mark) {
    run_on_own_stack(fill_and_compare, mark);
}

static void *work_deeply(void *mark) {
    errno = EDOM;
    run_on_own_stack(go_deeper, mark);
    REQUIRE(errno == EDOM);
    return NULL;
}

TEST(small_threads_each_get_a_large_stack) {
    pthread_attr_t small;
    pthread_t threads[THREADS];
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, 128 << 10), 0);
    pthread_barrier_init(&all_inside, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], &small, work_deeply, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void note_frame(void *frame) {
    *(uintptr_t *)frame = (uintptr_t)__builtin_frame_address(0);
}

static void *stays_on_its_stack(void *yes) {
    uintptr_t frame = 0;
    run_on_ample_stack(note_frame, &frame);
    return (uintptr_t)__builtin_frame_address(0) - frame < 4096 ? yes : NULL;
}

static bool thread_stays(size_t stack_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = NULL;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, stack_size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, stays_on_its_stack, &result), 0);
    pthread_join(thread, &result);
    return result;
}

TEST(work_leaves_a_stack_only_if_that_has_little_room) {
    struct rlimit limit;
    assert_true(thread_stays(4 << 20));
    assert_false(thread_stays(128 << 10));
    assert_non_null(stays_on_its_stack(&limit));
    getrlimit(RLIMIT_STACK, &limit);
    assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){256 << 10, limit.rlim_max}), 0);
    void *stayed = stays_on_its_stack(&limit);
    setrlimit(RLIMIT_STACK, &limit);
    assert_null(stayed);
}

TEST(a_guard_page_in_the_main_stack_ends_its_room) {
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    volatile char *guard = (char *)(((uintptr_t)&size - (64 << 10)) & -size);
    *guard = 0;
    assert_int_equal(mprotect((void *)guard, size, PROT_NONE), 0);
    void *stayed = stays_on_its_stack(&size);
    mprotect((void *)guard, size, PROT_READ | PROT_WRITE);
    assert_null(stayed);
}

static volatile sig_atomic_t handled;

static void count(int signal) {
    (void)signal;
    handled++;
}

static void raise_signal(void *number) {
    raise((int)(intptr_t)number);
    REQUIRE(handled == ((intptr_t)number == SIGTRAP));
}

TEST(a_signal_waits_until_the_work_is_done) {
    handled = 0;
    signal(SIGUSR1, count);
    run_on_own_stack(raise_signal, (void *)SIGUSR1);
    assert_int_equal(handled, 1);
}

static char signal_stack[64 << 10];

static void leave_signal_stack(int signal) {
    (void)signal;
    static char before[sizeof signal_stack];
    size_t ours = (size_t)((char *)__builtin_frame_address(0) - signal_stack);
    memcpy(before, signal_stack + ours, sizeof signal_stack - ours);
    run_on_own_stack(raise_signal, (void *)SIGTRAP);
    REQUIRE(memcmp(before, signal_stack + ours, sizeof signal_stack - ours) == 0);
}

TEST(a_fault_does_not_overwrite_the_signal_stack_that_was_left) {
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    handled = 0;
    sigaltstack(&stack, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = leave_signal_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
    assert_int_equal(handled, 1);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack);
    assert_ptr_equal(stack.ss_sp, signal_stack);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_threads_each_get_a_large_stack),
        cmocka_unit_test(work_leaves_a_stack_only_if_that_has_little_room),
        cmocka_unit_test(a_guard_page_in_the_main_stack_ends_its_room),
        cmocka_unit_test(a_signal_waits_until_the_work_is_done),
        cmocka_unit_test(a_fault_does_not_overwrite_the_signal_stack_that_was_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
