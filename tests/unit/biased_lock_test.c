#include "os/biased_lock.h"
#include "os/thread.h"
#include "unit.h"

#include <sched.h>

enum { VISITS = 300 };

static struct biased_lock lock;
static long guarded[2];
static _Atomic bool is_over;

static void add_to_both(void) {
    REQUIRE(guarded[0] == guarded[1]);
    guarded[0]++;
    atomic_signal_fence(memory_order_seq_cst);
    guarded[1]++;
}

static void *visit(void *unused) {
    for (int i = 0; i < VISITS; i++) {
        uint32_t owner = biased_lock_suspend(&lock);
        add_to_both();
        biased_lock_resume(&lock, owner);
        sched_yield();
    }
    is_over = true;
    return unused;
}

static _Atomic bool *use(void) {
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    add_to_both();
    biased_lock_leave(flag);
    return flag;
}

TEST(a_rare_user_excludes_the_owner_and_restores_the_bias) {
    use();
    _Atomic bool *way_in = use();
    long uses = 2;
    pthread_t visitor = start_thread(visit, 0);
    for (; !is_over; uses++)
        use();
    pthread_join(visitor, NULL);
    assert_int_equal(guarded[1], uses + VISITS);
    assert_ptr_equal(use(), way_in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rare_user_excludes_the_owner_and_restores_the_bias)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
