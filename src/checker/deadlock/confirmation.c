#include "checker/deadlock/confirmation.h"

#include "checker/deadlock/wait_graph.h"
#include "os/clock.h"

#include <stdlib.h>

/* Ranks that stalled together are noticed at different ticks. */
#define FOR_NEWCOMERS SECOND
/* Time for a call that the standard lets block to show that this library does not. */
#define BEFORE_ASKING (2 * SECOND)
/* For a fuller report, when those who have answered are enough for the proof. */
#define FOR_LATE_ANSWERS (BEFORE_ASKING + 3 * SECOND / 2)
#define FOR_ANY_ANSWERS (30 * SECOND)

void inquiry_drop(struct inquiry *inquiry) {
    free(inquiry->spells);
    *inquiry = (struct inquiry){0};
}

static void add_suspects(struct inquiry *inquiry, const struct scene *scene, uint64_t now) {
    if (!inquiry->spells) {
        *inquiry = (struct inquiry){.spells = calloc((size_t)scene->ranks, sizeof *inquiry->spells),
                                    .opened_ns = now};
    }
    for (int rank = 0; inquiry->spells && rank < scene->ranks; rank++)
        if (scene->actors[rank].is_stuck && !inquiry->spells[rank])
            inquiry->spells[rank] = scene->actors[rank].snapshot->spell;
}

/* Returns whether a suspect has yet to answer. */
static bool acquit(const struct inquiry *inquiry, struct scene *scene, bool unless_answered) {
    bool is_any_silent = false;
    for (int rank = 0; rank < scene->ranks; rank++) {
        struct actor *actor = &scene->actors[rank];
        actor->is_stuck = actor->is_stuck && actor->snapshot->spell == inquiry->spells[rank];
        if (actor->is_stuck && actor->snapshot->answered != inquiry->question) {
            actor->is_stuck = !unless_answered;
            is_any_silent = true;
        }
    }
    return is_any_silent;
}

bool inquiry_advance(struct inquiry *inquiry, struct scene *scene, uint64_t now) {
    suspect_all(scene);
    if ((!inquiry->spells || now - inquiry->opened_ns < FOR_NEWCOMERS) && find_stuck(scene))
        add_suspects(inquiry, scene, now);
    if (!inquiry->spells)
        return false;
    uint64_t age = now - inquiry->opened_ns;
    acquit(inquiry, scene, false);
    /* A file that is being rewritten hides its ranks for a moment, so only a move ends it. */
    if (!find_stuck(scene)) {
        bool has_moved = !inquiry->question || age > FOR_LATE_ANSWERS;
        if (has_moved)
            inquiry_drop(inquiry);
        return false;
    }
    if (!inquiry->question) {
        if (age >= BEFORE_ASKING)
            inquiry->question = hash_mix(inquiry->opened_ns, now) | 1;
        return false;
    }
    bool is_any_silent = acquit(inquiry, scene, true);
    if (find_stuck(scene) && (!is_any_silent || age > FOR_LATE_ANSWERS))
        return true;
    if (age > FOR_ANY_ANSWERS)
        inquiry_drop(inquiry);
    return false;
}

int first_with_error(const struct scene *scene) {
    for (int rank = 0; rank < scene->ranks; rank++)
        if (scene_actor(scene, rank) && scene->actors[rank].snapshot->has_error)
            return rank;
    return -1;
}

bool inquiry_confirms_hang(struct inquiry *inquiry, const struct scene *scene, uint64_t now) {
    if (inquiry->spells)
        return false;
    bool is_hung = first_with_error(scene) >= 0;
    bool have_all_answered = inquiry->question != 0;
    for (int rank = 0; is_hung && rank < scene->ranks; rank++) {
        const struct snapshot *snapshot = scene->actors[rank].snapshot;
        is_hung = snapshot && snapshot->is_idle;
        have_all_answered &= snapshot && snapshot->answered == inquiry->question;
    }
    if (is_hung && have_all_answered)
        return true;
    if (is_hung && !inquiry->question)
        *inquiry = (struct inquiry){.opened_ns = now, .question = hash_mix(0, now) | 1};
    else if (now - inquiry->opened_ns > (is_hung ? FOR_ANY_ANSWERS : FOR_LATE_ANSWERS))
        inquiry_drop(inquiry);
    return false;
}
