#include "checker/arguments/dynamic.h"

#include "checker/arguments/bounds.h"
#include "checker/arguments/directory.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "state/activity.h"
#include "transport/control_channel.h"
#include "transport/host.h"

#include <sched.h>
#include <stdlib.h>

void dynamic_give_up(struct window *window) {
    regions_remove(window->key, PROGRESS_MARK, &(struct region){0});
    directory_set_progress(window->directory, NULL);
}

void dynamic_note_progress(struct window *window, int fences, bool is_posted) {
    struct region mark;
    if (regions_note_progress(window->id, fences, is_posted, &mark))
        directory_set_progress(window->directory, &mark);
}

/* NULL for a rank on another host. */
INLINE const struct region_table *table_of(const struct window *window, int target) {
    int node_rank = node_rank_of(rank_map_at(&window->directory->rank_map, target));
    return node_rank < 0 ? NULL : regions_of_node_rank(node_rank);
}

bool is_attached_here(const struct window *window, int target, int64_t first, int64_t end) {
    enum { SEARCHED = 8 }; /* Few, to fail quickly: the full check finds what this misses. */
    const struct region_table *table = window->directory ? table_of(window, target) : NULL;
    if (!table)
        return false;
    uint64_t version = regions_begin_reading(table);
    const struct region *region = region_holding(table, window->id, (uint64_t)first, SEARCHED);
    return region && (uint64_t)end <= region->end && regions_were_stable(table, version);
}

/* A message about a detach matters only after a call that could have ordered it before this one. */
static void look_for_detaches(void) {
    static _Thread_local uint64_t serial_after_operation;
    uint64_t serial = load_relaxed(own_activity()->serial);
    if (serial != serial_after_operation)
        control_channel_receive(1);
    serial_after_operation = serial + 1;
}

/* By what can be had without waiting for the target's epoch. */
static struct coverage recall_coverage(struct window *window, struct callsite call, int target,
                                       const struct piece *layout) {
    const struct region_table *table = table_of(window, target);
    if (table) {
        uint64_t version = regions_begin_reading(table);
        struct coverage seen = coverage_of(table, window->id, layout);
        return regions_were_stable(table, version) ? seen
                                                   : (struct coverage){.verdict = NOT_COVERED};
    }
    uint32_t end_entry = 0;
    look_for_detaches();
    struct coverage coverage = coverage_in_copy(window->directory, target, layout, &end_entry);
    if (coverage.verdict != NOT_COVERED || end_entry == 0)
        return coverage;
    /* Most often the memory was attached after the copy was made. */
    struct activity *activity = enter_at(IN_ACCESS, call, window->id, target);
    struct region_table *more = directory_fetch(window->directory, target, end_entry);
    activity_leave(activity, 0);
    if (more)
        extend_copy(window->directory, target, more, end_entry);
    free(more);
    return coverage_in_copy(window->directory, target, layout, &end_entry);
}

/* A library may hold an operation back until its epoch is granted, and the target may attach until
 * then. Returns whether the copy was made after that. */
static bool is_final(struct window *window, int target, const struct region *mark, int round) {
    struct region own_mark;
    if (target == window->rank) /* Its window may be a served one, with no lock in the library. */
        return true;
    if (lock_table_covers(&window->locks, target)) {
        if (round == 0)
            library.Win_flush(target, handle_of(window));
        return round > 0;
    }
    if (load_relaxed(window->start.open))
        return !window_start_covers(window, target) || mark->end % 2;
    return !regions_find(window->id, PROGRESS_MARK, &own_mark) || mark->end / 2 >= own_mark.end / 2;
}

static NOINLINE bool look_afresh(struct window *window, struct callsite call,
                                 const struct operands *operands, const struct piece *layout) {
    const int target = operands->target;
    const struct region_table *table = table_of(window, target);
    struct activity *activity = enter_at(IN_ACCESS, call, window->id, target);
    struct region_table *copy = NULL;
    struct coverage coverage = {.verdict = COVERED};
    for (int round = 0;; round = 1, free(copy), library_progress(), sched_yield()) {
        copy =
            table ? regions_copy(table, window->id) : directory_fetch(window->directory, target, 0);
        if (!copy)
            coverage_gap("the regions of a dynamic window could not be read");
        coverage = copy ? coverage_of(copy, window->id, layout) : (struct coverage){0};
        if (coverage.verdict != NOT_COVERED ||
            is_final(window, target, &copy->regions[copy->count - 1], round))
            break;
    }
    activity_leave(activity, 0);
    report_coverage(operands, coverage, copy);
    if (copy && !table)
        subscribe(window->directory, target, copy);
    else
        free(copy);
    return coverage.verdict != NOT_COVERED;
}

bool check_attached(struct window *window, struct callsite call, const struct operands *operands) {
    const struct operand *target = &operands->sides[TARGET];
    struct piece layout;
    if (!window->directory || !target->lookup.type->map)
        return true;
    if (!operand_layout(target, operands->displacement, &layout)) {
        report_unaddressable(operands);
        return false;
    }
    struct coverage coverage = recall_coverage(window, call, operands->target, &layout);
    if (coverage.verdict != NOT_COVERED)
        report_coverage(operands, coverage, NULL);
    else if (!look_afresh(window, call, operands, &layout))
        return false;
    check_alignment(operands, layout.offset + layout.child->first, &(struct extent){.unit = 1});
    return true;
}
