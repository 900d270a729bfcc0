#include "checker/deadlock/confirmation.h"

#include "checker/deadlock/wait_graph.h"
#include "os/clock.h"

#include <stdlib.h>

/* Ranks that stalled together are noticed at different ticks. */
#define GATHERING_TIME SECOND
/* Time for a call that the standard lets block to show that this library does not. */
#define ROUND_DELAY (2 * SECOND)
/* For a fuller report, when the ranks that have answered are enough for the proof. */
#define LATE_ANSWER_TIMEOUT (ROUND_DELAY + 3 * SECOND / 2)
#define ROUND_TIMEOUT (30 * SECOND)

void confirmation_drop(struct confirmation *confirmation) {
    free(confirmation->suspect_positions);
    *confirmation = (struct confirmation){0};
}

static void add_suspects(struct confirmation *confirmation, const struct global_snapshot *snapshots,
                         uint64_t now) {
    if (!confirmation->suspect_positions)
        *confirmation = (struct confirmation){calloc((size_t)snapshots->ranks, sizeof(uint64_t)),
                                              .opened_ns = now};
    for (int rank = 0; confirmation->suspect_positions && rank < snapshots->ranks; rank++)
        if (snapshots->states[rank].is_stuck && !confirmation->suspect_positions[rank])
            confirmation->suspect_positions[rank] = snapshots->states[rank].snapshot->position_hash;
}

/* Clears the mark of each suspect that has moved. Returns whether one has yet to answer. */
static bool clear_moved(const struct confirmation *confirmation, struct global_snapshot *snapshots,
                        bool unless_answered) {
    bool is_any_silent = false;
    FOR_EACH_STATE (state, snapshots) {
        state->is_stuck &= state->snapshot->position_hash ==
                           confirmation->suspect_positions[state->snapshot->rank];
        if (state->is_stuck && state->snapshot->answered_round != confirmation->round_id) {
            state->is_stuck = !unless_answered;
            is_any_silent = true;
        }
    }
    return is_any_silent;
}

bool confirmation_advance(struct confirmation *confirmation, struct global_snapshot *snapshots,
                          uint64_t now) {
    wait_graph_mark_stalled(snapshots);
    if ((!confirmation->suspect_positions || now - confirmation->opened_ns < GATHERING_TIME) &&
        wait_graph_reduce(snapshots))
        add_suspects(confirmation, snapshots, now);
    if (!confirmation->suspect_positions)
        return false;
    uint64_t age = now - confirmation->opened_ns;
    clear_moved(confirmation, snapshots, false);
    /* A file that is being rewritten hides its ranks for a moment, so a round is kept a while. */
    if (!wait_graph_reduce(snapshots)) {
        if (!confirmation->round_id || age > LATE_ANSWER_TIMEOUT)
            confirmation_drop(confirmation);
        return false;
    }
    if (!confirmation->round_id) {
        if (age >= ROUND_DELAY)
            confirmation->round_id = hash_mix(confirmation->opened_ns, now) | 1;
        return false;
    }
    bool is_any_silent = clear_moved(confirmation, snapshots, true);
    if (wait_graph_reduce(snapshots) && (!is_any_silent || age > LATE_ANSWER_TIMEOUT))
        return true;
    if (age > ROUND_TIMEOUT)
        confirmation_drop(confirmation);
    return false;
}

int first_with_error(const struct global_snapshot *snapshots) {
    FOR_EACH_STATE (state, snapshots)
        if (state->snapshot->has_error)
            return state->snapshot->rank;
    return -1;
}

bool confirmation_confirms_hang(struct confirmation *confirmation,
                                const struct global_snapshot *snapshots, uint64_t now) {
    if (confirmation->suspect_positions)
        return false;
    bool is_hung = first_with_error(snapshots) >= 0;
    bool have_all_answered = confirmation->round_id != 0;
    for (int rank = 0; is_hung && rank < snapshots->ranks; rank++) {
        const struct snapshot *snapshot = snapshots->states[rank].snapshot;
        is_hung = snapshot && snapshot->is_idle;
        have_all_answered &= snapshot && snapshot->answered_round == confirmation->round_id;
    }
    if (is_hung && have_all_answered)
        return true;
    if (is_hung && !confirmation->round_id)
        *confirmation = (struct confirmation){.opened_ns = now, .round_id = hash_mix(0, now) | 1};
    else if (now - confirmation->opened_ns > (is_hung ? ROUND_TIMEOUT : LATE_ANSWER_TIMEOUT))
        confirmation_drop(confirmation);
    return false;
}
