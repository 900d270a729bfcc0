/* States that the toy MPI cannot reach: lazy locks, several requests, and stale snapshots. */
#include "checker/deadlock/confirmation.h"
#include "checker/deadlock/stuck_folder.h"
#include "checker/deadlock/wait_graph.h"
#include "os/clock.h"
#include "state/locks.h"
#include "unit.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COMM = 11, WINDOW = 12, NO_LOCK = -1 };

static uint64_t rooms[RANKS][256];

static struct snapshot *snapshot_of(int rank) {
    return (struct snapshot *)rooms[rank];
}

/* The rank has rank 0 locked exclusively, unless `grant` is NO_LOCK. */
static void set_snapshot(int rank, int grant, enum call call, enum wait_mode mode,
                         const struct wait_dependency *dependencies, uint32_t count) {
    struct snapshot_writer writer = {snapshot_of(rank), sizeof rooms[rank], false};
    *writer.snapshot = (struct snapshot){
        .size = sizeof(struct snapshot), .rank = rank, .position_hash = 1, .is_in_rma = true};
    struct wait_fact *wait =
        snapshot_add(&writer, FACT_WAIT, 0, 0, sizeof *wait + count * sizeof *dependencies);
    *wait =
        (struct wait_fact){.site.call = (uint16_t)call, .mode = mode, .dependency_count = count};
    memcpy(wait->dependencies, dependencies, count * sizeof *dependencies);
    struct rank_map_fact *rank_map =
        snapshot_add(&writer, FACT_RANK_MAP, WINDOW, 0, sizeof *rank_map);
    *rank_map = (struct rank_map_fact){RANKS, 0, 1, false};
    snapshot_add(&writer, FACT_WINDOW, WINDOW, 0, sizeof(struct window_fact));
    if (grant != NO_LOCK)
        *(struct hold_fact *)snapshot_add(&writer, FACT_HOLD, WINDOW, 0, sizeof(struct hold_fact)) =
            (struct hold_fact){.exclusive = true, .has_returned = true, .grant = (uint8_t)grant};
}

static void unlocks(int rank, enum grant grant) {
    set_snapshot(rank, (int)grant, CALL_Win_unlock, NEEDS_ALL,
                 &(struct wait_dependency){WINDOW, grant, 0, true, DEPENDENCY_LOCK, 0}, 1);
}

static struct wait_dependency unanswered(enum dependency_kind kind, int peer, int tag) {
    return (struct wait_dependency){COMM, envelope_hash(COMM, tag), peer, tag, (uint16_t)kind, 0};
}

static void receives(int rank, int grant) {
    struct wait_dependency dependency = unanswered(DEPENDENCY_RECEIVE, 1 - rank, 0);
    set_snapshot(rank, grant, CALL_Recv, NEEDS_ALL, &dependency, 1);
}

static struct global_snapshot gather(void) {
    struct global_snapshot snapshots;
    assert_true(global_snapshot_init(&snapshots, RANKS));
    for (int rank = 0; rank < RANKS; rank++)
        global_snapshot_add(&snapshots, snapshot_of(rank));
    return snapshots;
}

static bool is_deadlock(void) {
    struct global_snapshot snapshots = gather();
    wait_graph_mark_stalled(&snapshots);
    bool is_stuck = wait_graph_reduce(&snapshots);
    global_snapshot_destroy(&snapshots);
    return is_stuck;
}

TEST(of_two_unlocks_one_may_be_a_slow_holder) {
    unlocks(0, GRANT_UNKNOWN);
    unlocks(1, GRANT_UNKNOWN);
    assert_false(is_deadlock());
}

TEST(an_unlock_is_blocked_only_if_its_lock_may_be_the_later_one) {
    for (enum grant own = GRANT_UNKNOWN; own <= GRANT_SEEN; own++) {
        for (enum grant theirs = GRANT_UNKNOWN; theirs <= GRANT_SEEN; theirs++) {
            unlocks(0, own);
            receives(1, (int)theirs);
            assert_int_equal(is_deadlock(), own == GRANT_UNKNOWN || own < theirs);
        }
    }
}

TEST(a_send_that_may_be_buffered_proves_nothing_beside_a_transfer) {
    struct wait_dependency dependencies[] = {unanswered(DEPENDENCY_SEND, 1, 1),
                                             {COMM, 0, 1, 2, DEPENDENCY_RECEIVE, 0}};
    receives(1, NO_LOCK);
    set_snapshot(0, NO_LOCK, CALL_Waitall, NEEDS_ALL, dependencies, 1);
    assert_true(is_deadlock());
    set_snapshot(0, NO_LOCK, CALL_Waitall, NEEDS_ALL, dependencies, 2);
    assert_false(is_deadlock());
    dependencies[0].kind = DEPENDENCY_SYNCHRONOUS;
    set_snapshot(0, NO_LOCK, CALL_Waitall, NEEDS_ALL, dependencies, 2);
    assert_true(is_deadlock());
    set_snapshot(0, NO_LOCK, CALL_Waitany, NEEDS_ANY, dependencies, 2);
    assert_false(is_deadlock());
}

TEST(polling_a_doubt_or_a_free_thread_proves_nothing) {
    struct wait_dependency dependency = unanswered(DEPENDENCY_RECEIVE, 1, 0);
    receives(1, NO_LOCK);
    set_snapshot(0, NO_LOCK, CALL_Win_test, POLLS, &dependency, 1);
    assert_false(is_deadlock());
    receives(0, NO_LOCK);
    assert_true(is_deadlock());
    snapshot_of(0)->doubts_traffic = true;
    assert_false(is_deadlock());
    receives(0, NO_LOCK);
    snapshot_of(0)->position_hash = 0;
    assert_false(is_deadlock());
}

/* Rank 1 answers only if it `is_alive`, and wakes at `moves_at`. Returns the time of proof, or 0.
 */
static uint64_t time_of_proof(bool is_alive, uint64_t moves_at) {
    struct confirmation confirmation = {0};
    receives(0, NO_LOCK);
    receives(1, NO_LOCK);
    uint64_t proven_at = 0;
    for (uint64_t now = SECOND; now < 100 * SECOND && !proven_at; now += SECOND / 4) {
        snapshot_of(0)->answered_round = confirmation.round_id;
        snapshot_of(1)->answered_round = is_alive ? confirmation.round_id : 0;
        snapshot_of(1)->position_hash = now < moves_at ? 1 : 2;
        struct global_snapshot snapshots = gather();
        proven_at = confirmation_advance(&confirmation, &snapshots, now) ? now : 0;
        global_snapshot_destroy(&snapshots);
    }
    confirmation_drop(&confirmation);
    return proven_at;
}

TEST(a_proof_needs_an_answer_from_ranks_that_have_not_moved) {
    uint64_t unmoved = time_of_proof(true, UINT64_MAX);
    assert_in_range(unmoved, 3 * SECOND, 4 * SECOND);
    assert_int_equal(time_of_proof(false, UINT64_MAX), 0);
    assert_in_range(time_of_proof(true, unmoved), unmoved + 2 * SECOND, unmoved + 5 * SECOND);
}

TEST(a_hang_needs_an_error_and_an_answer_from_every_rank_that_it_is_idle) {
    for (unsigned flaws = 0; flaws < 8; flaws++) {
        struct confirmation confirmation = {0};
        receives(0, NO_LOCK);
        receives(1, NO_LOCK);
        snapshot_of(0)->is_idle = true;
        snapshot_of(0)->has_error = !(flaws & 1);
        snapshot_of(1)->is_idle = !(flaws & 2);
        bool is_confirmed = false;
        for (uint64_t now = SECOND; now < 100 * SECOND && !is_confirmed; now += SECOND) {
            snapshot_of(0)->answered_round = confirmation.round_id;
            snapshot_of(1)->answered_round = flaws & 4 ? 0 : confirmation.round_id;
            struct global_snapshot snapshots = gather();
            is_confirmed = confirmation_confirms_hang(&confirmation, &snapshots, now);
            global_snapshot_destroy(&snapshots);
        }
        assert_int_equal(is_confirmed, flaws == 0);
    }
}

static int visits_in(uint64_t seconds, struct host_wait wait) {
    struct folder_schedule schedule = {0};
    int visits = 0;
    for (uint64_t now = SECOND; now < seconds * SECOND; now += SECOND / 4)
        visits += folder_visit_is_due(&schedule, &wait, now);
    return visits;
}

TEST(a_host_visits_the_folder_late_and_ever_more_seldom) {
    assert_int_equal(visits_in(10, (struct host_wait){.stall_time = 30}), 0);
    assert_int_equal(visits_in(10, (struct host_wait){.stall_time = 0}), 0);
    assert_in_range(visits_in(60, (struct host_wait){.stall_time = 30}), 10, 16);
    assert_in_range(visits_in(3600, (struct host_wait){.stall_time = 30}), 200, 240);
    assert_int_equal(visits_in(40, (struct host_wait){.stall_time = 30, .earlier_visits = 2}), 0);
    assert_true(visits_in(161, (struct host_wait){.stall_time = 30, .earlier_visits = 99}));
}

static bool rank_one_is_in_folder(void) {
    struct global_snapshot snapshots;
    assert_true(global_snapshot_init(&snapshots, RANKS));
    stuck_folder_gather(&snapshots, SIZE_MAX);
    bool is_there = rank_state_of(&snapshots, 1) &&
                    memcmp(snapshots.states[1].snapshot, snapshot_of(1), snapshot_of(1)->size) == 0;
    global_snapshot_destroy(&snapshots);
    return is_there;
}

TEST(a_hosts_file_is_read_only_when_it_is_whole) {
    char parent[] = "stuck-XXXXXX";
    char pattern[64];
    REQUIRE(mkdtemp(parent));
    snprintf(pattern, sizeof pattern, "%s/.rmaguard-stuck-job/1", parent);
    receives(1, GRANT_SEEN);
    struct global_snapshot snapshots = gather();
    stuck_folder_choose(parent, "job", 1);
    assert_false(stuck_folder_submit(&snapshots, false));
    assert_true(stuck_folder_submit(&snapshots, true));
    global_snapshot_destroy(&snapshots);
    assert_false(stuck_folder_has_others());
    stuck_folder_choose(parent, "job", 0);
    assert_true(stuck_folder_has_others());
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    assert_true(rank_one_is_in_folder());
    for (off_t size = snapshot_of(0)->size + snapshot_of(1)->size; size >= 0; size--) {
        assert_int_equal(truncate(files.gl_pathv[0], size), 0);
        assert_false(rank_one_is_in_folder());
    }
    globfree(&files);
    stuck_folder_remove();
    assert_int_equal(rmdir(parent), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_two_unlocks_one_may_be_a_slow_holder),
        cmocka_unit_test(an_unlock_is_blocked_only_if_its_lock_may_be_the_later_one),
        cmocka_unit_test(a_send_that_may_be_buffered_proves_nothing_beside_a_transfer),
        cmocka_unit_test(polling_a_doubt_or_a_free_thread_proves_nothing),
        cmocka_unit_test(a_proof_needs_an_answer_from_ranks_that_have_not_moved),
        cmocka_unit_test(a_hang_needs_an_error_and_an_answer_from_every_rank_that_it_is_idle),
        cmocka_unit_test(a_host_visits_the_folder_late_and_ever_more_seldom),
        cmocka_unit_test(a_hosts_file_is_read_only_when_it_is_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
