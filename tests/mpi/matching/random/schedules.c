/* Carries out the random schedules that FIRST_SEED and SEEDS in the environment choose. */
#include "matching/random/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A window has a cell for each origin to put to, and one that tells origins the target's step. */
enum { STAMP = MAX_RANKS, UNTOUCHED = -1, NOT_POSTED = -1 };

static struct window {
    const struct window_plan *plan;
    MPI_Comm comm;
    MPI_Win win;
    long *cells;
    int posted_in;
} windows[MAX_WINDOWS];

static struct schedule schedule;
static long seed;
static bool is_damaged;

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 1;
}

static int place_in(const struct window_plan *plan, int member) {
    for (int i = 0; i < plan->size; i++)
        if (plan->members[i] == member)
            return i;
    return -1;
}

static void create(int number) {
    static _Alignas(64) long own_memory[MAX_WINDOWS][CELLS];
    const struct window_plan *plan = &schedule.windows[number];
    const int place = place_in(plan, rank), size = sizeof own_memory[0], unit = sizeof(long);
    struct window *w = &windows[number];
    *w = (struct window){plan, .cells = own_memory[number], .posted_in = NOT_POSTED};
    MPI_Comm_split(MPI_COMM_WORLD, place < 0 ? MPI_UNDEFINED : 0, place, &w->comm);
    if (place < 0)
        return;
    if (plan->kind == CREATED)
        MPI_Win_create(w->cells, size, unit, MPI_INFO_NULL, w->comm, &w->win);
    else if (plan->kind == SHARED)
        MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, w->comm, &w->cells, &w->win);
    else
        MPI_Win_allocate(size, unit, MPI_INFO_NULL, w->comm, &w->cells, &w->win);
}

static void synchronise(int (*call)(MPI_Group, int, MPI_Win), rank_set set,
                        const struct step *step) {
    int members[MAX_RANKS], count = 0;
    MPI_Group world = everyone(), group;
    for (int other = 0; other < ranks; other++)
        if (has(set, other))
            members[count++] = other;
    MPI_Group_incl(world, count, members, &group);
    call(group, step->nocheck ? MPI_MODE_NOCHECK : 0, windows[step->window].win);
    if (count > 0)
        MPI_Group_free(&group);
    MPI_Group_free(&world);
}

static void check_value(long value, long wanted, int number) {
    const bool wrong = value != wanted && !is_damaged;
    if (wrong)
        fprintf(stderr, "seed %ld, step %d: found %ld, not %ld\n", seed, number, value, wanted);
    CHECK(!wrong);
}

static void end_exposure(struct window *w) {
    if (w->posted_in == NOT_POSTED)
        return;
    const struct part *part = &schedule.steps[w->posted_in].parts[rank];
    for (int over = 0; part->polls && !over;)
        MPI_Win_test(w->win, &over);
    if (!part->polls)
        MPI_Win_wait(w->win);
    for (int origin = 0; origin < ranks; origin++)
        check_value(w->cells[origin], has(part->origins, origin) ? w->posted_in : UNTOUCHED,
                    w->posted_in);
    w->posted_in = NOT_POSTED;
}

static void delay(int microseconds) {
    if (microseconds > 0)
        usleep((useconds_t)microseconds);
}

static void expose(struct window *w, int number) {
    const struct step *step = &schedule.steps[number];
    end_exposure(w);
    delay(step->parts[rank].delay_before_post_us);
    for (int origin = 0; origin < ranks; origin++)
        w->cells[origin] = UNTOUCHED;
    w->cells[STAMP] = number;
    synchronise(MPI_Win_post, step->parts[rank].origins, step);
    w->posted_in = number;
}

static void access_targets(const struct window *w, int number) {
    const struct part *part = &schedule.steps[number].parts[rank];
    const long value = number;
    long stamps[MAX_RANKS] = {0};
    synchronise(MPI_Win_start, part->targets, &schedule.steps[number]);
    for (int target = 0; target < ranks; target++) {
        if (has(part->targets, target)) {
            const int place = place_in(w->plan, target);
            MPI_Put(&value, 1, MPI_LONG, place, rank, 1, MPI_LONG, w->win);
            MPI_Get(&stamps[target], 1, MPI_LONG, place, STAMP, 1, MPI_LONG, w->win);
        }
    }
    delay(part->delay_before_complete_us);
    MPI_Win_complete(w->win);
    for (int target = 0; target < ranks; target++)
        if (has(part->targets, target))
            check_value(stamps[target], number, number);
}

static void take_step(int number) {
    const struct step *step = &schedule.steps[number];
    const struct part *part = &step->parts[rank];
    struct window *w = &windows[step->window];
    if (step->after_barrier)
        MPI_Barrier(MPI_COMM_WORLD);
    if (part->posts)
        expose(w, number);
    if (step->nocheck && w->comm != MPI_COMM_NULL)
        MPI_Barrier(w->comm);
    if (part->starts)
        access_targets(w, number);
    if (part->posts && !part->waits_late)
        end_exposure(w);
}

static void carry_out(void) {
    for (int i = 0; i < schedule.window_count; i++)
        create(i);
    for (int number = 0; number < STEPS; number++)
        take_step(number);
    for (struct window *w = windows; w < windows + schedule.window_count; w++) {
        if (w->comm != MPI_COMM_NULL) {
            end_exposure(w);
            MPI_Win_free(&w->win);
            MPI_Comm_free(&w->comm);
        }
    }
}

SCENARIO(legal) {
    const long first = setting("FIRST_SEED"), end = first + setting("SEEDS");
    for (seed = first; seed < end; seed++) {
        draw_schedule(&schedule, seed);
        carry_out();
    }
}

SCENARIO(damaged) {
    seed = setting("FIRST_SEED");
    is_damaged = true;
    draw_schedule(&schedule, seed);
    const struct damage damage = damage_schedule(&schedule, seed % DAMAGE_KINDS);
    if (rank == 0) {
        printf("damaged step %d: origin %d, target %d\n", damage.step, damage.origin,
               damage.target);
        fflush(stdout);
    }
    carry_out();
}
