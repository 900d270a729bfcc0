/* Summaries that stand in for whole histories: message sums, collective sequences and rank maps. */
#include "checker/matching/order.h"
#include "mpi/rank_map.h"
#include "state/traffic.h"
#include "transport/control_channel.h"
#include "unit.h"

enum { HISTORIES = 3000, LENGTH = 40 };

/* Peer 0's sums stand for the sender's, and peer 1's for the receiver's. */
TEST(a_receive_is_unanswered_only_if_its_message_was_never_sent) {
    enum { COMMS = 3, TAGS = 12 };
    unsigned proofs = 0;
    for (uint64_t history = 0; history < HISTORIES; history++) {
        uint64_t seed = history;
        int surplus[COMMS][TAGS] = {{0}};
        bool is_tidy = history % 2;
        struct flow flows[2] = {0};
        _Atomic(struct flow *) table[] = {&flows[0], &flows[1]};
        traffic.flows = table;
        for (int i = 0; i < LENGTH; i++) {
            unsigned comm = random_below(&seed, COMMS);
            int tag = (int)random_below(&seed, TAGS);
            unsigned sides = is_tidy ? 3 : 1 + random_below(&seed, 3);
            if (sides & 1)
                traffic_count(OUTGOING, comm, 0, tag);
            if (sides & 2)
                traffic_count(INCOMING, comm, 1, tag);
            surplus[comm][tag] += (int)(sides & 1) - (int)(sides >> 1);
        }
        uint64_t mark = traffic_count(INCOMING, 1, 1, 5);
        if (random_below(&seed, 2)) {
            traffic_count(OUTGOING, 1, 0, 5);
            surplus[1][5]++;
        }
        bool is_proven =
            mark_is_unanswered(mark, flows[0].sums[OUTGOING][envelope_bucket(1, 5)], 1, 5);
        assert_false(is_proven && surplus[1][5] > 0);
        assert_true(is_proven || surplus[1][5] > 0 || !is_tidy);
        proofs += is_proven;
    }
    traffic.flows = NULL;
    assert_true(proofs > HISTORIES / 8);
}

/* The channel is not in the core, and nothing here may send. */
void control_channel_enqueue(int to, int kind, const void *payload, size_t size, uint32_t stack) {
    (void)stack;
    (void)payload;
    fail_msg("%zu bytes of kind %d were sent to rank %d", size, kind, to);
}

static struct sequence_entry fence(unsigned choice) {
    return (struct sequence_entry){
        .window = 100 + choice / 4,
        .site.call = CALL_Win_fence,
        .collective = (uint8_t)(COLLECTIVE_FENCE | (choice % 4) * COLLECTIVE_NOPRECEDE)};
}

TEST(at_their_first_disagreement_one_of_two_ranks_speaks) {
    for (uint64_t history = 0; history < HISTORIES; history++) {
        uint64_t seed = history;
        struct collective_sequence sequences[2] = {{0}};
        unsigned choices = 2 + random_below(&seed, 7);
        for (unsigned i = random_below(&seed, 200); i > 0; i--) {
            struct sequence_entry both = fence(random_below(&seed, choices));
            assert_int_equal(sequence_add(&sequences[0], &both, 0),
                             sequence_add(&sequences[1], &both, 0));
        }
        unsigned choice = random_below(&seed, choices);
        struct sequence_entry one = fence(choice);
        struct sequence_entry other =
            fence((choice + 1 + random_below(&seed, choices - 1)) % choices);
        assert_true(sequence_add(&sequences[0], &one, 0) + sequence_add(&sequences[1], &other, 0) <
                    2);
        assert_int_equal(sequences[0].recent[sequences[0].count % SEQUENCE_ENTRIES_KEPT].collective,
                         one.collective);
    }
}

TEST(a_program_that_repeats_itself_falls_silent) {
    for (unsigned period = 1; period <= 3; period++) {
        struct collective_sequence sequence = {0};
        for (unsigned i = 0; i < 100; i++) {
            struct sequence_entry next = fence(i % period);
            assert_true(sequence_add(&sequence, &next, 0) || i < 10);
        }
    }
}

static bool add_call(struct collective_sequence *sequence, uint64_t window, uint8_t collective,
                     uint64_t comm) {
    return sequence_add(
        sequence, &(struct sequence_entry){window, .site.call = CALL_Win_create, collective}, comm);
}

TEST(a_window_in_each_step_is_predicted_but_not_another_window_or_communicator) {
    struct collective_sequence sequence = {0};
    for (uint64_t window = 100; window < 120; window++) {
        int right = add_call(&sequence, window, COLLECTIVE_CREATION, 7);
        struct collective_sequence astray = sequence;
        right += add_call(&sequence, window, COLLECTIVE_FENCE, 7);
        right += add_call(&sequence, window, COLLECTIVE_FREE, 7);
        assert_true(right == 3 || window < 104);
        assert_false(add_call(&astray, window - 1, COLLECTIVE_FENCE, 7));
    }
    assert_false(add_call(&sequence, 120, COLLECTIVE_CREATION, 8));
}

TEST(a_rank_map_gives_back_its_ranks) {
    for (uint64_t history = 0; history < HISTORIES; history++) {
        uint64_t seed = history;
        int ranks[LENGTH] = {0};
        int count = 1 + (int)random_below(&seed, LENGTH);
        int stride = (int)random_below(&seed, 7) - 3;
        for (int i = 0; i < count; i++)
            ranks[i] = 500 + i * stride;
        struct rank_map even;
        struct rank_map uneven;
        assert_true(rank_map_make(&even, ranks, count));
        assert_null(even.list);
        ranks[random_below(&seed, (unsigned)count)] = 1000;
        assert_true(rank_map_make(&uneven, ranks, count));
        struct rank_map copy = rank_map_copy(&uneven);
        rank_map_release(&uneven);
        assert_int_not_equal(copy.hash, even.hash);
        for (int i = 0; i < count; i++)
            assert_int_equal(rank_map_at(&copy, i), ranks[i]);
        rank_map_release(&copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_receive_is_unanswered_only_if_its_message_was_never_sent),
        cmocka_unit_test(at_their_first_disagreement_one_of_two_ranks_speaks),
        cmocka_unit_test(a_program_that_repeats_itself_falls_silent),
        cmocka_unit_test(a_window_in_each_step_is_predicted_but_not_another_window_or_communicator),
        cmocka_unit_test(a_rank_map_gives_back_its_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
