#include "checker/deadlock/dependencies.h"

#include "os/read_memory.h"
#include "state/requests.h"

static void add(struct dependency_list *list, struct wait_dependency dependency) {
    /* A later receive with no wildcard may have been counted for the message that this one got. */
    if (dependency.kind == DEPENDENCY_WILDCARD && dependency.mark != load_relaxed(traffic.receives))
        dependency.kind = DEPENDENCY_UNSEEN;
    if (dependency.kind == DEPENDENCY_UNSEEN && list->has_unseen)
        return;
    list->has_unseen |= dependency.kind == DEPENDENCY_UNSEEN;
    if (list->count < MAX_DEPENDENCIES)
        list->dependencies[list->count++] = dependency;
    else
        list->dependencies[MAX_DEPENDENCIES - 1].kind = DEPENDENCY_UNSEEN;
}

static void add_unseen(struct dependency_list *list) {
    add(list, (struct wait_dependency){.kind = DEPENDENCY_UNSEEN});
}

static struct wait_dependency on_target(const struct sync_state *sync, enum dependency_kind kind,
                                        int target) {
    return (struct wait_dependency){
        .kind = (uint16_t)kind,
        .subject = sync->id,
        .peer = target == ALL_TARGETS ? ANY_PEER : rank_map_at(&sync->rank_map, target)};
}

static void add_collective(struct dependency_list *list, const struct sync_state *sync) {
    enum call call = sync->collective_sites[sync->collectives % COLLECTIVE_SITES].call;
    add(list,
        (struct wait_dependency){sync->id, sync->collectives, .kind = DEPENDENCY_WINDOW_COLLECTIVE,
                                 .call = (uint16_t)call});
}

static void add_pairings(struct dependency_list *list, const struct sync_state *sync,
                         enum side side) {
    for (const struct partner *each = sync->first_partner; each; each = each->next) {
        const struct pairing *pairing = &each->sides[side];
        struct wait_dependency dependency =
            on_target(sync, side == SIDE_START ? DEPENDENCY_POST : DEPENDENCY_COMPLETE, each->rank);
        dependency.mark = pairing->calls;
        dependency.tag = (int32_t)(pairing->nochecks & 1);
        if (pairing->is_open)
            add(list, dependency);
    }
}

static void add_lock(struct dependency_list *list, const struct sync_state *sync,
                     const struct lock_slot *slot, int target) {
    struct wait_dependency dependency = on_target(sync, DEPENDENCY_LOCK, target);
    dependency.tag = slot->epoch.exclusive;
    const bool is_sure = sync->grants_at_once || slot->epoch.nocheck || target == sync->rank;
    dependency.mark = is_sure ? GRANT_SEEN : load_relaxed(slot->epoch.grant);
    add(list, dependency);
}

static void add_locks(struct dependency_list *list, const struct sync_state *sync, int target) {
    struct lock_table *table = &sync->window->locks;
    uint32_t owner = biased_lock_suspend(&table->mutex);
    const struct lock_slot *own = lock_slot_peek(table, target);
    if (lock_slot_is_the_librarys(&table->all))
        add_lock(list, sync, &table->all, target);
    else if (own && lock_slot_is_the_librarys(own))
        add_lock(list, sync, own, target);
    for (const struct lock_slot *slot = lock_table_in_use(table); slot && target == ALL_TARGETS;
         slot = slot->next_listed)
        if (lock_slot_is_the_librarys(slot))
            add_lock(list, sync, slot, slot->target);
    biased_lock_resume(&table->mutex, owner);
}

static void add_access(struct dependency_list *list, const struct sync_state *sync, int target) {
    uint32_t before = list->count;
    add_pairings(list, sync, SIDE_START);
    if (list->count == before)
        add_locks(list, sync, target);
    if (list->count == before && load_relaxed(sync->window->fence) != FENCE_NONE)
        add_collective(list, sync);
}

/* NULL unless the call is on a live window, and on a rank of it or all. */
static const struct sync_state *sync_state_of(uint64_t id, int target) {
    const struct sync_state *sync = sync_state_find(id);
    bool lives = sync && sync->window;
    return lives && (target == ALL_TARGETS || window_has_rank(sync->window, target)) ? sync : NULL;
}

static void add_request(struct dependency_list *list, uintptr_t handle) {
    struct wait_dependency dependency = request_recall(handle).dependency;
    uint32_t before = list->count;
    if (dependency.kind != DEPENDENCY_LOCK)
        add(list, dependency);
    else if (sync_state_of(dependency.subject, dependency.peer))
        add_locks(list, sync_state_of(dependency.subject, dependency.peer), dependency.peer);
    if (list->count == before)
        add_unseen(list);
}

static void add_requests(struct dependency_list *list, uint64_t array, int count,
                         const struct request_format *format) {
    for (int i = 0; i < count && list->count < MAX_DEPENDENCIES; i++) {
        union {
            uintptr_t wide;
            int narrow;
        } value = {0};
        bool is_read = read_memory(&value, array + (size_t)i * format->size, format->size);
        uintptr_t handle = format->size == sizeof value.wide ? value.wide : (uintptr_t)value.narrow;
        if (!is_read)
            add_unseen(list);
        else if (handle != format->null)
            add_request(list, handle);
    }
    if (list->count == MAX_DEPENDENCIES)
        add_unseen(list);
}

static void add_on_window(struct dependency_list *list, const struct sync_state *sync,
                          union current current) {
    struct wait_dependency lock = on_target(sync, DEPENDENCY_LOCK, current.operand);
    lock.tag = current.wait_kind == IN_EXCLUSIVE_LOCK;
    if (current.wait_kind == IN_ACCESS)
        add_access(list, sync, current.operand);
    else if (current.wait_kind == IN_EXPOSURE)
        add_pairings(list, sync, SIDE_POST);
    else if (current.wait_kind == IN_WINDOW_COLLECTIVE)
        add_collective(list, sync);
    else if (current.wait_kind == IN_SHARED_LOCK || current.wait_kind == IN_EXCLUSIVE_LOCK)
        add(list, lock);
    else if (current.wait_kind == IN_SERIALISER)
        add(list, on_target(sync, DEPENDENCY_SERIALISER, current.operand));
}

void dependencies_of_call(struct dependency_list *list, const struct activity *activity,
                          const struct request_format *requests) {
    union current current = activity_current(activity);
    uint64_t subject = load_relaxed(activity->subject);
    list->count = 0;
    list->has_unseen = false;
    list->mode = current.wait_kind == IN_ANY_REQUEST ? NEEDS_ANY : NEEDS_ALL;
    for (int i = 0; current.wait_kind == IN_DEPENDENCIES && i < current.operand; i++)
        add(list, dependency_load(&activity->dependencies[i]));
    if (current.wait_kind == IN_REQUEST)
        add_request(list, subject);
    else if (current.wait_kind == IN_ALL_REQUESTS || current.wait_kind == IN_ANY_REQUEST)
        add_requests(list, subject, current.operand, requests);
    else if (current.wait_kind >= IN_ACCESS && sync_state_of(subject, current.operand))
        add_on_window(list, sync_state_of(subject, current.operand), current);
    if (list->count == 0)
        add_unseen(list);
}

void dependencies_of_poll(struct dependency_list *list, const struct activity *activity) {
    const struct sync_state *sync =
        sync_state_of(load_relaxed(activity->polled_window), ALL_TARGETS);
    list->count = 0;
    list->mode = POLLS;
    if (sync)
        add_pairings(list, sync, SIDE_POST);
}
