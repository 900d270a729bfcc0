#include "matching/random/schedule.h"

#include "shared/model/random.h"

enum { LONGEST_DELAY_US = 1500, DAMAGE_TRIES = 100000 };

static void draw_window(struct window_plan *window) {
    window->kind = one_in(2) ? SHARED : one_in(2) ? ALLOCATED : CREATED;
    window->size = one_in(2) ? ranks : between(2, ranks);
    const bool shuffled = window->size < ranks || one_in(2);
    for (int i = 0; i < ranks; i++) {
        const int place = shuffled ? between(0, i) : i;
        window->members[i] = window->members[place];
        window->members[place] = i;
    }
}

static int draw_delay(void) {
    return one_in(8) ? between(1, LONGEST_DELAY_US) : 0;
}

static void draw_groups(struct step *step, const struct window_plan *window) {
    const int sparseness = between(1, 6);
    for (int i = 0; i < window->size; i++) {
        for (int j = 0; j < window->size; j++) {
            const int origin = window->members[i], target = window->members[j];
            if (one_in(sparseness)) {
                step->parts[origin].targets |= 1U << target;
                step->parts[target].origins |= 1U << origin;
            }
        }
    }
}

static void draw_step(struct step *step, const struct schedule *schedule) {
    step->window = between(0, schedule->window_count - 1);
    step->nocheck = one_in(8);
    step->after_barrier = one_in(12);
    const struct window_plan *window = &schedule->windows[step->window];
    draw_groups(step, window);
    for (int i = 0; i < window->size; i++) {
        struct part *part = &step->parts[window->members[i]];
        part->posts = part->origins || one_in(2);
        part->starts = part->targets || one_in(2);
        part->polls = one_in(4);
        part->waits_late = one_in(3);
        part->delay_before_post_us = draw_delay();
        part->delay_before_complete_us = draw_delay();
    }
}

void draw_schedule(struct schedule *schedule, long seed) {
    seed_random((uint64_t)seed);
    *schedule = (struct schedule){.window_count = between(1, MAX_WINDOWS)};
    for (int i = 0; i < schedule->window_count; i++)
        draw_window(&schedule->windows[i]);
    for (int i = 0; i < STEPS; i++)
        draw_step(&schedule->steps[i], schedule);
}

/* A hang in a polling loop cannot be proved, and shifted epochs would break other rules if some had
 * MPI_MODE_NOCHECK. */
static void make_plain(struct schedule *schedule) {
    for (struct step *step = schedule->steps; step < schedule->steps + STEPS; step++) {
        step->nocheck = false;
        for (int i = 0; i < ranks; i++)
            step->parts[i].polls = false;
    }
}

static bool try_damage(struct step *step, struct damage damage, enum damage_kind kind) {
    struct part *origin = &step->parts[damage.origin], *target = &step->parts[damage.target];
    const bool drops = kind == DROP_ORIGIN || kind == DROP_TARGET;
    if (origin == target || has(origin->targets, damage.target) != drops)
        return false;
    if (kind == ADD_ORIGIN || kind == DROP_ORIGIN) {
        target->origins ^= 1U << damage.origin;
        target->posts = true;
    } else {
        origin->targets ^= 1U << damage.target;
        origin->starts = true;
    }
    return true;
}

struct damage damage_schedule(struct schedule *schedule, enum damage_kind kind) {
    make_plain(schedule);
    for (int tries = 0;; tries++) {
        CHECK(tries < DAMAGE_TRIES);
        /* Late damage is often met in MPI_Win_free, early damage in later epochs. */
        struct damage damage = {.step = between(one_in(2) ? 0 : STEPS - 2, STEPS - 1)};
        struct step *step = &schedule->steps[damage.step];
        const struct window_plan *window = &schedule->windows[step->window];
        damage.origin = window->members[between(0, window->size - 1)];
        damage.target = window->members[between(0, window->size - 1)];
        if (try_damage(step, damage, kind))
            return damage;
    }
}
