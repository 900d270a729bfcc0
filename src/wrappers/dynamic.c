#include "wrappers/dynamic.h"

#include "checker/arguments/accumulates.h"
#include "checker/arguments/attachments.h"
#include "checker/arguments/creation.h"
#include "checker/arguments/subscriptions.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/release_hooks.h"
#include "report/coverage.h"

#include <sched.h>
#include <stdlib.h>

int wrap_Win_attach(MPI_Win win, void *base, MPI_Aint size) {
    struct guarded *window = admit(win, CALL_Win_attach);
    if (!window)
        return PASS_UNKNOWN(Win_attach, win, (win, base, size));
    struct window *model = &window->model;
    struct callsite call = CALLSITE(CALL_Win_attach);
    if (!check_flavor(model, call, true))
        return next_layer.Win_attach(win, base, size);
    check_size(call, size);
    check_window_memory(model, call, (uintptr_t)base, size);
    check_attach(model, call, (uintptr_t)base, size);
    int error = next_layer.Win_attach(win, base, size);
    if (error != MPI_SUCCESS)
        return error;
    uintptr_t first = (uintptr_t)base;
    if (!memory_given(model, call, base, size,
                      directory_add(&window->directory, first, first + (uint64_t)size))) {
        regions_remove(model->key, PROGRESS_MARK, &(struct region){0});
        directory_set_progress(&window->directory, NULL);
    }
    return MPI_SUCCESS;
}

void note_progress(struct guarded *window, int fences, bool is_posted) {
    struct region mark;
    if (regions_note_progress(window->model.id, fences, is_posted, &mark))
        directory_set_progress(&window->directory, &mark);
}

int wrap_Win_detach(MPI_Win win, const void *base) {
    /* A subscription may need a few turns of the library to come in. */
    enum { LOOKS_FOR_SUBSCRIPTIONS = 4 };
    struct guarded *window = admit(win, CALL_Win_detach);
    if (!window)
        return PASS_UNKNOWN(Win_detach, win, (win, base));
    struct window *model = &window->model;
    struct callsite call = CALLSITE(CALL_Win_detach);
    if (!check_flavor(model, call, true))
        return next_layer.Win_detach(win, base);
    check_stack_frames(model, call);
    check_detach(model, call, (uintptr_t)base);
    int error = next_layer.Win_detach(win, base);
    struct region region;
    if (error != MPI_SUCCESS)
        return error;
    frame_guards_remove(&model->frame_guards, (uintptr_t)base);
    if (!regions_remove(model->key, (uintptr_t)base, &region))
        return MPI_SUCCESS;
    if (window->directory.own) {
        directory_remove(&window->directory, region.line);
        channel_collect(LOOKS_FOR_SUBSCRIPTIONS);
        CROSS_CHECK(window->sync, tell_of_detach(window->sync));
    }
    return MPI_SUCCESS;
}

/* NULL for a rank on another host. */
INLINE const struct region_table *table_of(const struct guarded *window, int target) {
    int node_rank = node_rank_of(rank_map_at(&window->sync->rank_map, target));
    return node_rank < 0 ? NULL : node_state_regions(node_rank);
}

bool is_attached_here(const struct guarded *window, int target, int64_t first, int64_t end) {
    enum { SEARCHED = 8 }; /* Few, to fail quickly: the full check finds what this misses. */
    const struct region_table *table = window->lists_regions ? table_of(window, target) : NULL;
    if (!table)
        return false;
    uint64_t edition = regions_begin_reading(table);
    const struct region *region =
        region_holding(table, window->model.id, (uint64_t)first, SEARCHED);
    return region && (uint64_t)end <= region->end && regions_were_stable(table, edition);
}

/* Word of a detach matters only after a call that could have ordered it before this one. */
static void look_for_detaches(void) {
    static _Thread_local uint64_t serial_after_operation;
    uint64_t serial = load_relaxed(own_activity()->serial);
    if (serial != serial_after_operation)
        channel_collect(1);
    serial_after_operation = serial + 1;
}

static struct coverage coverage_in_copy(struct guarded *window, int target,
                                        const struct piece *layout, uint32_t *lines) {
    struct coverage coverage = {.verdict = NOT_COVERED};
    _Atomic bool *guard = sync_states_enter();
    struct partner *partner = partner_of(window->sync, target);
    if (partner && partner->regions) {
        coverage = coverage_of(partner->regions, window->model.id, layout);
        *lines = partner->lines_read;
    }
    biased_lock_leave(guard);
    return coverage;
}

static struct coverage recall_coverage(struct guarded *window, struct callsite call, int target,
                                       const struct piece *layout) {
    struct coverage coverage = {.verdict = NOT_COVERED};
    const struct region_table *table = table_of(window, target);
    if (table) {
        uint64_t edition = regions_begin_reading(table);
        struct coverage seen = coverage_of(table, window->model.id, layout);
        return regions_were_stable(table, edition) ? seen : coverage;
    }
    uint32_t lines = 0;
    look_for_detaches();
    coverage = coverage_in_copy(window, target, layout, &lines);
    if (coverage.verdict != NOT_COVERED || lines == 0)
        return coverage;
    /* Most often it was attached since. */
    uint32_t end = lines;
    struct activity *activity = enter_at(IN_ACCESS, call, window->model.id, target);
    struct region_table *more = directory_fetch(&window->directory, target, window->model.id, &end);
    activity_leave(activity, 0);
    if (more)
        CROSS_CHECK(window->sync, extend_copy(window->sync, target, more, lines, end));
    free(more);
    return coverage_in_copy(window, target, layout, &lines);
}

/* A library may hold an operation back until its epoch is granted, and the target may attach until
 * then. Returns whether the copy was made after that. */
static bool is_final(struct guarded *window, int target, const struct region *mark, int round) {
    struct window *model = &window->model;
    struct region own_mark;
    if (lock_table_covers(&model->locks, target)) {
        if (round == 0)
            library.Win_flush(target, window->handle);
        return round > 0;
    }
    if (load_relaxed(model->start.open))
        return !window_start_covers(model, target) || target == model->rank || mark->end % 2;
    return !regions_find(model->id, PROGRESS_MARK, &own_mark) || mark->end / 2 >= own_mark.end / 2;
}

static NOINLINE bool look_afresh(struct guarded *window, struct callsite call,
                                 const struct operands *operands, const struct piece *layout) {
    const int target = operands->target;
    const struct region_table *table = table_of(window, target);
    struct activity *activity = enter_at(IN_ACCESS, call, window->model.id, target);
    struct region_table *copy = NULL;
    uint32_t lines = 0;
    struct coverage coverage = {.verdict = COVERED};
    for (int round = 0;; round = 1, free(copy), library_progress(), sched_yield()) {
        lines = 0;
        copy = table ? regions_copy(table, window->model.id)
                     : directory_fetch(&window->directory, target, window->model.id, &lines);
        if (!copy)
            coverage_gap("the regions of a dynamic window could not be read");
        coverage = copy ? coverage_of(copy, window->model.id, layout) : (struct coverage){0};
        if (coverage.verdict != NOT_COVERED ||
            is_final(window, target, &copy->regions[copy->count - 1], round))
            break;
    }
    activity_leave(activity, 0);
    report_coverage(&window->model, call, operands, coverage, copy);
    if (copy && !table)
        CROSS_CHECK(window->sync, subscribe(window->sync, target, copy, lines));
    else
        free(copy);
    return coverage.verdict != NOT_COVERED;
}

bool check_attached(struct guarded *window, struct callsite call, const struct operands *operands) {
    const struct operand *target = &operands->sides[TARGET];
    struct piece layout;
    if (!window->lists_regions || !target->lookup.type->map)
        return true;
    if (!operand_layout(target, operands->displacement, &layout)) {
        report_unaddressable(&window->model, call, operands);
        return false;
    }
    struct coverage coverage = recall_coverage(window, call, operands->target, &layout);
    if (coverage.verdict != NOT_COVERED)
        report_coverage(&window->model, call, operands, coverage, NULL);
    else if (!look_afresh(window, call, operands, &layout))
        return false;
    check_alignment(&window->model, call, operands, layout.offset + layout.child->first,
                    &(struct extent){.unit = 1});
    return true;
}
