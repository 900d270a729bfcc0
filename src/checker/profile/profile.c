/* A call stack and the precise clock would cost more than a fast call does. So only slow calls, and
 * the first from each place, get both. The others are counted, and read the coarse clock: one
 * during which that ticks is charged the tick, which is right on average. */
#include "checker/profile/profile.h"

#include "checker/observer.h"
#include "checker/profile/causes.h"
#include "checker/profile/patterns.h"
#include "checker/profile/records.h"
#include "mpi/job.h"
#include "os/clock.h"
#include "os/stderr.h"
#include "report/journal.h"
#include "report/symbols/python_places.h"
#include "state/comms.h"
#include "state/types/cache.h"
#include "state/window_implementation.h"

#include <stdlib.h>

enum { CALLS_TIMED_PRECISELY = 1000, MOST_CALLS_PER_STACK = 256, QUICKLY_MOVED_BYTES = 64 << 10 };
#define SLOW_CALL (20 * MICROSECOND)

struct profiled_window {
    struct window_group *group;
    const struct thread_profile *creator; /* whose calls alone show patterns */
    struct patterns patterns;
    _Atomic bool has_other_threads;
    struct rank_map members;
    uint64_t id;
    _Atomic int collectives;
};

static _Atomic bool is_on;
static uint64_t started_at;

/* One call in progress. */
struct sample {
    struct thread_profile *thread;
    struct profiled_window *window;
    struct place *place;
    struct patterns *patterns;
    uint64_t since;
};

static const void *stack_of_call(const struct call_context *call) {
    const struct caller *caller = &call->caller;
    const void *place = place_of(call).address;
    return stack_at(place) || python_place_at(place)
               ? callsite_with_callers(place)
               : stack_capture(place, caller->address, caller->stack, caller->frame);
}

/* Returns the time if the call is to be timed precisely, or else 0. The gap to the next look at a
 * stack is random, so that it falls on all callers in a loop. */
static NOINLINE uint64_t look_at_stack(const struct call_context *call,
                                       struct thread_profile *thread, struct place *place) {
    place_choose_row(thread, place, stack_of_call(call));
    if (!place->row)
        return 0;
    if (place->calls == 0 && call->window)
        window_group_name(place->key.group, call->window->name);
    const bool is_precise =
        place->calls < CALLS_TIMED_PRECISELY || place->ns > place->calls * SLOW_CALL;
    thread->random = hash_mix(thread->random, 1);
    place->calls_until_stack = is_precise ? 0 : (int)(thread->random % MOST_CALLS_PER_STACK);
    place_settle(place, 0);
    return is_precise ? now_ns() : 0;
}

/* Taken to be all as long as the first. */
static uint64_t strided_blocks_in(const struct datatype *type, uint64_t bytes) {
    const struct typemap *map = type->map;
    while (map && !map->is_dense && map->piece_count && !piece_is_dense(map->pieces))
        map = map->pieces->child;
    const int64_t length = !map                                 ? 0
                           : map->is_dense || !map->piece_count ? map->size
                                                                : blocks_of(map->pieces, 0).length;
    return length > 0 && (uint64_t)length < bytes ? bytes / (uint64_t)length : 0;
}

INLINE void count_operation(const struct call_context *call, const struct sample *sample) {
    const struct operation *operation = call->operation;
    if (UNLIKELY(!window_has_rank(call->window, operation->target)) || operation->target_count <= 0)
        return;
    const struct datatype *type = datatype_peek(operation->target_type);
    if (UNLIKELY(!type) && !(type = datatype_find(operation->target_type).type))
        return;
    const uint64_t bytes = (uint64_t)operation->target_count * (uint64_t)type->shape.size;
    const uint64_t blocks = LIKELY(type->flat_size) ? 0 : strided_blocks_in(type, bytes);
    struct thread_profile *thread = sample->thread;
    sample->place->counts.of[COUNT_BYTES] += bytes;
    sample->place->counts.of[COUNT_BLOCKS] += blocks;
    sparse_add(&thread->bytes_to,
               (unsigned)rank_map_at(&sample->window->members, operation->target), bytes);
    patterns_add_operation(sample->patterns, operation->target, bytes, blocks,
                           !operation_fetches(operation), thread->streak == sample->place);
    thread->streak = sample->place;
}

INLINE void count_call(const struct call_context *call, enum call_category category,
                       const struct sample *sample) {
    struct counts *counts = &sample->place->counts;
    if (category == CATEGORY_OPERATION) {
        count_operation(call, sample);
        return;
    }
    const int target = ARGUMENT_OR(call, int, target, ALL_TARGETS);
    if (category == CATEGORY_FLUSH) {
        if (LIKELY(!load_relaxed(sample->window->has_other_threads)))
            patterns_flush(sample->patterns, counts, target, INFO_OF(call)->is_local);
        return;
    }
    sample->thread->streak = NULL;
    if (category == CATEGORY_LOCK)
        patterns_lock(sample->patterns, sample->place, target,
                      ARGUMENT_OR(call, int, lock_type, MPI_LOCK_SHARED) == MPI_LOCK_EXCLUSIVE);
    else if (category == CATEGORY_UNLOCK)
        patterns_unlock(sample->patterns, counts, target);
    else if (call->id == CALL_Win_fence || call->id == CALL_Win_complete)
        patterns_complete(sample->patterns, counts, ALL_TARGETS, false);
}

static struct event collective_event(const struct profiled_window *window) {
    return (struct event){EVENT_COLLECTIVE, load_relaxed(window->collectives) % 2, window->id};
}

static struct event unlock_event(const struct sample *sample, bool is_exclusive, int target) {
    return (struct event){is_exclusive ? EVENT_EXCLUSIVE_UNLOCK : EVENT_SHARED_UNLOCK, target,
                          sample->window->id};
}

/* Before a call that others may wait for. Returns the group that the call itself may wait for. */
static NOINLINE const struct members *announce(const struct call_context *call,
                                               const struct sample *sample) {
    struct profiled_window *window = sample->window;
    struct row *row = sample->place->row;
    if (INFO_OF(call)->category == CATEGORY_UNLOCK) {
        note_event(unlock_event(sample, sample->patterns->is_exclusive,
                                ARGUMENT_OR(call, int, target, ALL_TARGETS)),
                   sample->since, sample->patterns->lock);
    } else if (call->id == CALL_Win_fence || call->id == CALL_Win_free) {
        store_relaxed(window->collectives, !load_relaxed(window->collectives));
        note_event(collective_event(window), sample->since, row);
    } else if (call->id == CALL_Win_post || call->id == CALL_Win_complete) {
        note_event(
            (struct event){call->id == CALL_Win_post ? EVENT_POST : EVENT_COMPLETE, 0, window->id},
            sample->since, row);
    }
    return call->id == CALL_Win_wait ? call->window->post.members : call->window->start.members;
}

/* For a call during which the coarse clock has ticked. */
static NOINLINE void find_cause(const struct call_context *call, const struct sample *sample,
                                const struct members *group) {
    const struct profiled_window *window = sample->window;
    const struct wait wait = {sample->place->row, sample->since, sample->thread->left_at,
                              &window->members};
    const enum call_category category = INFO_OF(call)->category;
    const bool is_in_fence_epoch = category == CATEGORY_OPERATION && !call->window->start.open &&
                                   !lock_table_is_passive(&call->window->locks);
    if (call->id == CALL_Win_fence || call->id == CALL_Win_free || is_in_fence_epoch) {
        blame_latest(wait, collective_event(window), NULL);
    } else if (call->id == CALL_Win_wait) {
        blame_latest(wait, (struct event){EVENT_COMPLETE, 0, window->id}, group);
    } else if (call->id == CALL_Win_start || call->id == CALL_Win_complete ||
               (category == CATEGORY_OPERATION && call->window->start.open)) {
        blame_latest(wait, (struct event){EVENT_POST, 0, window->id},
                     group ? group : call->window->start.members);
    } else if (category >= CATEGORY_OPERATION && category != CATEGORY_ACTIVE &&
               category != CATEGORY_SYNC) {
        const struct patterns *patterns = sample->patterns;
        const bool is_lock = category == CATEGORY_LOCK;
        const bool is_exclusive =
            is_lock ? ARGUMENT_OR(call, int, lock_type, MPI_LOCK_SHARED) == MPI_LOCK_EXCLUSIVE
                    : patterns->is_exclusive;
        const int target = ARGUMENT_OR(call, int, target, is_lock ? ALL_TARGETS : patterns->target);
        blame_target(wait, unlock_event(sample, is_exclusive, target),
                     !call->window->implementation->is_synchronous,
                     patterns->bytes <= QUICKLY_MOVED_BYTES && !patterns->blocks);
    }
}

static NOINLINE void charge_time(const struct call_context *call, const struct sample *sample,
                                 uint64_t precisely_since) {
    const uint64_t ns =
        precisely_since ? now_ns() - precisely_since : sample->thread->left_at - sample->since;
    if (!precisely_since) { /* The counts so far do not go to a stack that is chosen for its time.
                             */
        place_settle(sample->place, 0);
        place_choose_row(sample->thread, sample->place, stack_of_call(call));
    }
    place_settle(sample->place, ns);
}

/* What a thread other than a window's creator knows of its latest lock. */
static NOINLINE struct patterns *patterns_of_other_thread(struct profiled_window *window) {
    static _Thread_local struct patterns patterns;
    store_relaxed(window->has_other_threads, true);
    return &patterns;
}

static NOINLINE const void *place_behind_bindings(const struct call_context *call) {
    return site_place(place_of(call).address);
}

INLINE int profile_call(struct call_context *call, enum call_category category,
                        struct thread_profile *thread, uint64_t since) {
    struct profiled_window *window = call->window->profile;
    const void *address = LIKELY(is_known_program_place(call->caller.address))
                              ? call->caller.address
                              : place_behind_bindings(call);
    struct place *place = place_at(thread, (struct row_key){address, window->group, call->id});
    const uint64_t precisely_since =
        place && UNLIKELY(--place->calls_until_stack < 0) ? look_at_stack(call, thread, place) : 0;
    if (UNLIKELY(!place || !place->row))
        return call_proceed(call);
    const struct sample sample = {
        thread, window, place,
        LIKELY(thread == window->creator) ? &window->patterns : patterns_of_other_thread(window),
        since};
    const struct members *group =
        category == CATEGORY_OPERATION || category == CATEGORY_FLUSH || category == CATEGORY_LOCK
            ? NULL
            : announce(call, &sample);
    const int error = call_proceed(call);
    thread->left_at = coarse_now_ns();
    thread->previous = place;
    if (UNLIKELY(precisely_since || thread->left_at != since))
        charge_time(call, &sample, precisely_since);
    place->counts.of[COUNT_CALLS]++;
    if (UNLIKELY(error)) /* Its error handler may have freed the window. */
        return error;
    if (UNLIKELY(thread->left_at != since))
        find_cause(call, &sample, group);
    count_call(call, category, &sample);
    if (UNLIKELY(precisely_since))
        place_settle(place, 0);
    if (UNLIKELY(category == CATEGORY_WINDOW_FREE)) {
        rank_map_release(&window->members);
        free(window);
    }
    return error;
}

static void follow_window(struct window *common, const struct comm *comm, struct place *place,
                          const struct thread_profile *thread) {
    struct window_group *group = place->key.group;
    struct profiled_window *window = malloc(sizeof *window);
    if (!window)
        return;
    *window = (struct profiled_window){group, thread, .members = rank_map_copy(&comm->rank_map),
                                       common->id ? common->id : comm->id};
    common->profile = window;
    if (place->calls > 1)
        return;
    group->first_window = common->id;
    group->ranks = common->size;
    group->is_served = common->implementation->is_ours;
    group->could_be_served = common->flavor == FLAVOR_CREATE && !group->is_served &&
                             job.common_fixups & FIXUP_ALLOCATE &&
                             causes_host_has_all(&comm->rank_map);
}

static NOINLINE int profile_creation(struct call_context *call, struct thread_profile *thread,
                                     uint64_t since) {
    const struct comm *comm =
        handle_map_find(&known_comms, (uintptr_t)ARGUMENT_OF(call, MPI_Comm, comm));
    struct window_group *group = comm ? window_group_at(stack_of_call(call), call->id) : NULL;
    struct place *place =
        group ? place_at(thread, (struct row_key){group->site, group, call->id}) : NULL;
    if (place)
        place_choose_row(thread, place, group->site);
    if (!place || !place->row)
        return call_proceed(call);
    const struct event event = {EVENT_COLLECTIVE, ALL_TARGETS, ~comm->id};
    const uint64_t precisely_since = now_ns();
    note_event(event, since, place->row);
    const int error = call_proceed(call);
    place->counts.of[COUNT_CALLS]++;
    place_settle(place, now_ns() - precisely_since);
    thread->left_at = coarse_now_ns();
    thread->previous = place;
    if (error || !call->window)
        return error;
    if (thread->left_at != since)
        blame_latest((struct wait){place->row, since, thread->left_at, &comm->rank_map}, event,
                     NULL);
    follow_window(call->window, comm, place, thread);
    return error;
}

/* Another thread may have made progress meanwhile. */
static NOINLINE void come_back(const struct thread_profile *thread, uint64_t now) {
    if (!thread_profiles->next)
        note_absence(thread->left_at, now, thread->previous ? thread->previous->row : NULL);
}

static int on_call(struct call_context *call) {
    struct thread_profile *thread = LIKELY(load_relaxed(is_on)) ? own_thread_profile() : NULL;
    if (UNLIKELY(!thread))
        return call_proceed(call);
    const uint64_t since = coarse_now_ns();
    if (UNLIKELY(since != thread->left_at))
        come_back(thread, since);
    const enum call_category category = INFO_OF(call)->category;
    if (LIKELY(call->window && call->window->profile)) /* The commonest get copies of their own. */
        return category == CATEGORY_OPERATION
                   ? profile_call(call, CATEGORY_OPERATION, thread, since)
               : category == CATEGORY_FLUSH ? profile_call(call, CATEGORY_FLUSH, thread, since)
                                            : profile_call(call, category, thread, since);
    thread->streak = NULL;
    if (category == CATEGORY_CREATION)
        return profile_creation(call, thread, since);
    const int error = call_proceed(call);
    thread->left_at = coarse_now_ns();
    return error;
}

void profile_install(void) {
    observer_add((struct observer){on_call, NULL});
}

void profile_start(void) {
    if (job.all_profile && job.everyone != MPI_COMM_NULL)
        causes_start();
    if (job.options.profile && !job.options.out && job.rank == 0)
        say("warning: a profile is merged from journals, so RMAGUARD_PROFILE needs RMAGUARD_OUT, "
            "or "
            "rmaguard run");
    started_at = now_ns();
    store_relaxed(is_on, job.options.profile && journal_is_open());
}

void profile_end(void) {
    if (atomic_exchange(&is_on, false))
        write_profile(now_ns() - started_at);
}
