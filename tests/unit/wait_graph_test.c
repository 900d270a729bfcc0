/* Runs random programs on a toy MPI, stops them anywhere, and holds the wait graph's verdict
 * against what happens when they go on. */
#include "checker/deadlock/wait_graph.h"
#include "state/locks.h"
#include "unit.h"

#include <string.h>

enum { RANKS = 4, STEPS = 8, TAGS = 2, PROGRAMS = 30000, COMM = 11, WINDOW = 12 };
enum action { BARRIER, FENCE, ISEND, RECEIVE, POST, START, COMPLETE, WAIT, LOCK, UNLOCK, ACTIONS };

struct step {
    enum action action;
    int peer;
    int tag; /* for a lock, whether it is exclusive */
};

struct toy_rank {
    struct step steps[STEPS];
    int done;
    bool is_inside;                 /* it has begun its next step, or MPI_Finalize */
    unsigned begun[ACTIONS][RANKS]; /* collective ones under peer 0 */
    unsigned messages[2][RANKS][TAGS];
    int holds[RANKS]; /* 1 for shared, 2 for exclusive */
};

static struct toy_rank toy[RANKS];

static bool can_end(int rank) {
    struct step step = toy[rank].steps[toy[rank].done];
    const struct toy_rank *own = &toy[rank];
    const struct toy_rank *peer = &toy[step.peer];
    for (int other = 0; other < RANKS; other++) {
        int held = other == rank ? 0 : toy[other].holds[step.peer];
        if (step.action <= FENCE ? toy[other].begun[step.action][0] < own->begun[step.action][0]
                                 : step.action == LOCK && held && (held == 2 || step.tag))
            return false;
    }
    if (step.action == RECEIVE)
        return peer->messages[OUTGOING][rank][step.tag] >=
               own->messages[INCOMING][step.peer][step.tag];
    if (step.action == START)
        return peer->begun[POST][rank] >= own->begun[START][step.peer];
    return step.action != WAIT || peer->begun[COMPLETE][rank] >= own->begun[POST][step.peer];
}

static bool advance(int rank) {
    struct toy_rank *own = &toy[rank];
    bool was_inside = own->is_inside;
    own->is_inside = true;
    if (own->done == STEPS)
        return !was_inside;
    struct step step = own->steps[own->done];
    if (!was_inside) {
        own->begun[step.action][step.action <= FENCE ? 0 : step.peer]++;
        if (step.action == ISEND || step.action == RECEIVE)
            own->messages[step.action == RECEIVE][step.peer][step.tag]++;
        if (step.action != ISEND && step.action != POST && step.action != COMPLETE &&
            step.action != UNLOCK)
            return true;
    } else if (!can_end(rank)) {
        return false;
    }
    if (step.action >= LOCK)
        own->holds[step.peer] = step.action == LOCK ? 1 + step.tag : 0;
    own->is_inside = false;
    own->done++;
    return true;
}

static void write_program(struct toy_rank *own, uint64_t *seed) {
    static const enum action openers[] = {BARRIER, FENCE, ISEND, ISEND, RECEIVE,
                                          POST,    START, LOCK,  LOCK};
    *own = (struct toy_rank){0};
    struct step closers[STEPS];
    int open = 0;
    for (int i = 0; i < STEPS; i++) {
        struct step step = {openers[random_below(seed, COUNT_OF(openers))],
                            (int)random_below(seed, RANKS), (int)random_below(seed, TAGS)};
        enum action closer = step.action == POST ? WAIT : step.action + 1;
        bool clashes = false;
        for (int j = 0; j < open; j++)
            clashes |=
                closers[j].action == closer && (closer != UNLOCK || closers[j].peer == step.peer);
        if (open > 0 && (clashes || random_below(seed, 3) == 0))
            step = closers[--open];
        else if (step.action >= POST)
            closers[open++] = (struct step){closer, step.peer, 0};
        own->steps[i] = step;
    }
}

static uint64_t sum_of(const unsigned *counts, unsigned bucket) {
    uint64_t sum = 0;
    for (int tag = 0; tag < TAGS; tag++)
        sum += envelope_bucket(COMM, tag) == bucket ? counts[tag] * envelope_hash(COMM, tag) : 0;
    return sum;
}

static struct wait_dependency dependency_of_step(const struct toy_rank *own) {
    struct step step = own->steps[own->done % STEPS];
    int peer = step.peer;
    switch (own->done == STEPS ? ACTIONS : step.action) {
    case BARRIER:
        return (struct wait_dependency){COMM, own->begun[BARRIER][0], 0,
                                        0,    DEPENDENCY_COLLECTIVE,  CALL_Barrier};
    case FENCE:
        return (struct wait_dependency){WINDOW, own->begun[FENCE][0],         0,
                                        0,      DEPENDENCY_WINDOW_COLLECTIVE, CALL_Win_fence};
    case RECEIVE:
        return (struct wait_dependency){
            COMM,
            sum_of(own->messages[INCOMING][peer], envelope_bucket(COMM, step.tag)),
            peer,
            step.tag,
            DEPENDENCY_RECEIVE,
            CALL_Recv};
    case START:
        return (struct wait_dependency){WINDOW, own->begun[START][peer], peer,
                                        0,      DEPENDENCY_POST,         CALL_Win_start};
    case WAIT:
        return (struct wait_dependency){WINDOW, own->begun[POST][peer], peer,
                                        0,      DEPENDENCY_COMPLETE,    CALL_Win_wait};
    case LOCK:
        return (struct wait_dependency){WINDOW,   GRANT_UNKNOWN,   peer,
                                        step.tag, DEPENDENCY_LOCK, CALL_Win_lock};
    default:
        return (struct wait_dependency){.kind = DEPENDENCY_FINALIZE, .call = CALL_Finalize};
    }
}

#define ADD(type, kind, subject, peer)                                                             \
    ((struct type *)snapshot_add(&writer, kind, subject, peer, sizeof(struct type)))

static void take_snapshot(struct global_snapshot *snapshots, int rank) {
    static uint64_t room[1024];
    const struct toy_rank *own = &toy[rank];
    struct snapshot_writer writer = {(struct snapshot *)room, sizeof room, false};
    *writer.snapshot =
        (struct snapshot){.size = sizeof(struct snapshot), .rank = rank, .position_hash = 1};
    struct wait_fact *wait =
        snapshot_add(&writer, FACT_WAIT, 0, 0, sizeof *wait + sizeof(struct wait_dependency));
    wait->dependency_count = 1;
    wait->dependencies[0] = dependency_of_step(own);
    wait->site.call = wait->dependencies[0].call;
    writer.snapshot->is_in_rma = wait_is_on_window(wait);
    ADD(comm_fact, FACT_COMM, COMM, 0)->entered = own->begun[BARRIER][0];
    ADD(window_fact, FACT_WINDOW, WINDOW, 0)->collectives = own->begun[FENCE][0];
    for (uint64_t subject = COMM; subject <= WINDOW; subject++)
        *ADD(rank_map_fact, FACT_RANK_MAP, subject, 0) = (struct rank_map_fact){RANKS, 0, 1, false};
    for (int peer = 0; peer < RANKS; peer++) {
        *ADD(pair_fact, FACT_PAIR, WINDOW, peer) = (struct pair_fact){
            .latest = {{.number = own->begun[START][peer]}, {.number = own->begun[POST][peer]}},
            .is_open = {own->begun[START][peer] > own->begun[COMPLETE][peer]}};
        struct flow_fact *flow = ADD(flow_fact, FACT_FLOW, 0, peer);
        for (unsigned i = 0; i < 2 * TRAFFIC_BUCKETS; i++)
            flow->sums[i / TRAFFIC_BUCKETS][i % TRAFFIC_BUCKETS] =
                sum_of(own->messages[i / TRAFFIC_BUCKETS][peer], i % TRAFFIC_BUCKETS);
        bool is_asking =
            wait->dependencies[0].kind == DEPENDENCY_LOCK && wait->dependencies[0].peer == peer;
        /* The toy's requests are not queued, so one that conflicts with none that is held goes on.
         */
        if (own->holds[peer] || (is_asking && !can_end(rank)))
            *ADD(hold_fact, FACT_HOLD, WINDOW, peer) = (struct hold_fact){
                .exclusive = is_asking ? wait->dependencies[0].tag : own->holds[peer] == 2,
                .has_returned = !is_asking};
    }
    assert_false(writer.overflowed);
    global_snapshot_add(snapshots, writer.snapshot);
}

/* A receive whose message is on its way may take any time. A free lock is granted at once. */
static bool decide(struct global_snapshot *snapshots) {
    for (int rank = 0; rank < RANKS; rank++)
        if (toy[rank].is_inside && toy[rank].done < STEPS &&
            toy[rank].steps[toy[rank].done].action == LOCK)
            advance(rank);
    assert_true(global_snapshot_init(snapshots, RANKS));
    for (int rank = 0; rank < RANKS; rank++)
        if (toy[rank].is_inside)
            take_snapshot(snapshots, rank);
    wait_graph_mark_stalled(snapshots);
    return wait_graph_reduce(snapshots);
}

static void run_to_the_end(void) {
    for (int rank = 0, idle = 0; idle < RANKS; rank = (rank + 1) % RANKS)
        idle = advance(rank) ? 0 : idle + 1;
}

TEST(a_stuck_rank_never_moves_and_every_hang_is_found) {
    unsigned early_proofs = 0;
    for (uint64_t program = 0; program < PROGRAMS; program++) {
        uint64_t seed = program;
        for (int rank = 0; rank < RANKS; rank++)
            write_program(&toy[rank], &seed);
        for (unsigned turns = random_below(&seed, 60); turns > 0; turns--)
            advance((int)random_below(&seed, RANKS));
        struct global_snapshot snapshots;
        early_proofs += decide(&snapshots);
        struct toy_rank before[RANKS];
        memcpy(before, toy, sizeof toy);
        run_to_the_end();
        bool hangs = false;
        for (int rank = 0; rank < RANKS; rank++) {
            if (snapshots.states[rank].is_stuck && toy[rank].done != before[rank].done)
                fail_msg("program %d: rank %d moved", (int)program, rank);
            hangs |= toy[rank].done < STEPS;
        }
        global_snapshot_destroy(&snapshots);
        decide(&snapshots);
        for (int rank = 0; rank < RANKS; rank++)
            if (snapshots.states[rank].is_stuck != hangs)
                fail_msg("program %d: rank %d is misjudged at the end", (int)program, rank);
        global_snapshot_destroy(&snapshots);
    }
    assert_in_range(early_proofs, PROGRAMS / 10, PROGRAMS * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_rank_never_moves_and_every_hang_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
