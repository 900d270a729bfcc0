#include "checker/deadlock/confirmation.h"

#include "checker/deadlock/wait_graph.h"
#include "os/clock.h"

#include <stdlib.h>

/* Ranks that stalled together are noticed at different ticks. */
#define FOR_NEWCOMERS SECOND
/* Time for a call that the standard lets block to show that this library does not. */
#define BEFORE_ASKING (2 * SECOND)
/* For a fuller report, when the ranks that have answered are enough for the proof. */
#define FOR_LATE_ANSWERS (BEFORE_ASKING + 3 * SECOND / 2)
#define FOR_ANY_ANSWERS (30 * SECOND)

void confirmation_drop(struct confirmation *confirmation) {
    free(confirmation->stall_ids);
    *confirmation = (struct confirmation){0};
}

static void add_suspects(struct confirmation *confirmation, const struct global_snapshot *global,
                         uint64_t now) {
    if (!confirmation->stall_ids) {
        *confirmation = (struct confirmation){
            .stall_ids = calloc((size_t)global->ranks, sizeof *confirmation->stall_ids),
            .opened_ns = now};
    }
    for (int rank = 0; confirmation->stall_ids && rank < global->ranks; rank++)
        if (global->rank_states[rank].is_stuck && !confirmation->stall_ids[rank])
            confirmation->stall_ids[rank] = global->rank_states[rank].snapshot->stall_id;
}

/* Clears the mark of each suspect that has moved. Returns whether one has yet to answer. */
static bool acquit(const struct confirmation *confirmation, struct global_snapshot *global,
                   bool unless_answered) {
    bool is_any_silent = false;
    FOR_EACH_STATE (state, global) {
        state->is_stuck &=
            state->snapshot->stall_id == confirmation->stall_ids[state->snapshot->rank];
        if (state->is_stuck && state->snapshot->answered != confirmation->round) {
            state->is_stuck = !unless_answered;
            is_any_silent = true;
        }
    }
    return is_any_silent;
}

bool confirmation_advance(struct confirmation *confirmation, struct global_snapshot *global,
                          uint64_t now) {
    suspect_all(global);
    if ((!confirmation->stall_ids || now - confirmation->opened_ns < FOR_NEWCOMERS) &&
        find_stuck(global))
        add_suspects(confirmation, global, now);
    if (!confirmation->stall_ids)
        return false;
    uint64_t age = now - confirmation->opened_ns;
    acquit(confirmation, global, false);
    /* A file that is being rewritten hides its ranks for a moment, so a round is not dropped at
     * once. */
    if (!find_stuck(global)) {
        if (!confirmation->round || age > FOR_LATE_ANSWERS)
            confirmation_drop(confirmation);
        return false;
    }
    if (!confirmation->round) {
        if (age >= BEFORE_ASKING)
            confirmation->round = hash_mix(confirmation->opened_ns, now) | 1;
        return false;
    }
    bool is_any_silent = acquit(confirmation, global, true);
    if (find_stuck(global) && (!is_any_silent || age > FOR_LATE_ANSWERS))
        return true;
    if (age > FOR_ANY_ANSWERS)
        confirmation_drop(confirmation);
    return false;
}

int first_with_error(const struct global_snapshot *global) {
    FOR_EACH_STATE (state, global)
        if (state->snapshot->has_error)
            return state->snapshot->rank;
    return -1;
}

bool confirmation_confirms_hang(struct confirmation *confirmation,
                                const struct global_snapshot *global, uint64_t now) {
    if (confirmation->stall_ids)
        return false;
    bool is_hung = first_with_error(global) >= 0;
    bool have_all_answered = confirmation->round != 0;
    for (int rank = 0; is_hung && rank < global->ranks; rank++) {
        const struct snapshot *snapshot = global->rank_states[rank].snapshot;
        is_hung = snapshot && snapshot->is_idle;
        have_all_answered &= snapshot && snapshot->answered == confirmation->round;
    }
    if (is_hung && have_all_answered)
        return true;
    if (is_hung && !confirmation->round)
        *confirmation = (struct confirmation){.opened_ns = now, .round = hash_mix(0, now) | 1};
    else if (now - confirmation->opened_ns > (is_hung ? FOR_ANY_ANSWERS : FOR_LATE_ANSWERS))
        confirmation_drop(confirmation);
    return false;
}
