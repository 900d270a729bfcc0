#include "checker/deadlock/dependencies.h"

#include "os/read_memory.h"
#include "state/requests.h"

static void add(struct errand_list *list, struct errand errand) {
    /* A later receive with no wildcard may have been counted for the message that this one got. */
    if (errand.kind == ERRAND_WILDCARD && errand.mark != PEEK(traffic.receives))
        errand.kind = ERRAND_UNSEEN;
    if (errand.kind == ERRAND_UNSEEN && list->has_unseen)
        return;
    list->has_unseen |= errand.kind == ERRAND_UNSEEN;
    if (list->count < MAX_ERRANDS)
        list->errands[list->count++] = errand;
    else
        list->errands[MAX_ERRANDS - 1].kind = ERRAND_UNSEEN;
}

static void add_unseen(struct errand_list *list) {
    add(list, (struct errand){.kind = ERRAND_UNSEEN});
}

static struct errand on_target(const struct ledger *ledger, enum errand_kind kind, int target) {
    return (struct errand){.kind = (uint16_t)kind,
                           .subject = ledger->id,
                           .peer = target == ALL_TARGETS ? ANY_PEER
                                                         : roster_at(&ledger->roster, target)};
}

static void add_meeting(struct errand_list *list, const struct ledger *ledger) {
    add(list, (struct errand){
                  .kind = ERRAND_MEETING,
                  .subject = ledger->id,
                  .mark = ledger->meetings,
                  .call = (uint16_t)ledger->meeting_sites[ledger->meetings % MEETING_SITES].call});
}

static void add_pairings(struct errand_list *list, const struct ledger *ledger, enum side side) {
    for (const struct partner *each = ledger->first_partner; each; each = each->next) {
        const struct pairing *pairing = &each->sides[side];
        struct errand errand =
            on_target(ledger, side == SIDE_START ? ERRAND_POST : ERRAND_COMPLETE, each->rank);
        errand.mark = pairing->calls;
        errand.tag = (int32_t)(pairing->nochecks & 1);
        if (pairing->is_open)
            add(list, errand);
    }
}

static void add_lock(struct errand_list *list, const struct ledger *ledger,
                     const struct lock_slot *slot, int target, bool is_request) {
    struct errand errand = on_target(ledger, ERRAND_LOCK, target);
    errand.tag = slot->epoch.exclusive;
    errand.mark =
        ledger->grants_at_once || slot->epoch.nocheck ? GRANT_SEEN : PEEK(slot->epoch.grant);
    if (is_request && errand.mark == GRANT_REQUESTED)
        errand.mark = GRANT_UNKNOWN;
    add(list, errand);
}

static void add_locks(struct errand_list *list, const struct ledger *ledger, int target,
                      bool is_request) {
    struct lock_table *table = &ledger->window->locks;
    uint32_t favourite = biased_lock_borrow(&table->guard);
    const struct lock_slot *own = lock_slot_peek(table, target);
    if (lock_slot_is_the_librarys(&table->all))
        add_lock(list, ledger, &table->all, target, is_request);
    else if (own && lock_slot_is_the_librarys(own))
        add_lock(list, ledger, own, target, is_request);
    for (const struct lock_slot *slot = lock_table_in_use(table); slot && target == ALL_TARGETS;
         slot = slot->next_listed)
        if (lock_slot_is_the_librarys(slot))
            add_lock(list, ledger, slot, slot->target, is_request);
    biased_lock_give_back(&table->guard, favourite);
}

static void add_access(struct errand_list *list, const struct ledger *ledger, int target) {
    uint32_t before = list->count;
    add_pairings(list, ledger, SIDE_START);
    if (list->count == before)
        add_locks(list, ledger, target, false);
    if (list->count == before && PEEK(ledger->window->fence) != FENCE_NONE)
        add_meeting(list, ledger);
}

/* NULL unless the call is on a live window, and on a rank of it or all. */
static const struct ledger *ledger_of(uint64_t id, int target) {
    const struct ledger *ledger = ledger_find(id);
    return ledger && ledger->window &&
                   (target == ALL_TARGETS || window_has_rank(ledger->window, target))
               ? ledger
               : NULL;
}

static void add_request(struct errand_list *list, uintptr_t handle) {
    struct errand errand = request_recall(handle).errand;
    uint32_t before = list->count;
    if (errand.kind != ERRAND_LOCK)
        add(list, errand);
    else if (ledger_of(errand.subject, errand.peer))
        add_locks(list, ledger_of(errand.subject, errand.peer), errand.peer, true);
    if (list->count == before)
        add_unseen(list);
}

static bool read_handle(uint64_t address, size_t size, uintptr_t *handle) {
    union {
        uintptr_t wide;
        int narrow;
    } value = {0};
    bool is_read = read_memory(&value, address, size);
    *handle = size == sizeof value.wide ? value.wide : (uintptr_t)value.narrow;
    return is_read;
}

static void add_requests(struct errand_list *list, uint64_t array, int count,
                         const struct request_format *format) {
    for (int i = 0; i < count && list->count < MAX_ERRANDS; i++) {
        uintptr_t handle = 0;
        if (!read_handle(array + (size_t)i * format->size, format->size, &handle))
            add_unseen(list);
        else if (handle != format->null)
            add_request(list, handle);
    }
    if (list->count == MAX_ERRANDS)
        add_unseen(list);
}

static void add_on_window(struct errand_list *list, const struct ledger *ledger,
                          union doing doing) {
    struct errand lock = on_target(ledger, ERRAND_LOCK, doing.operand);
    lock.tag = doing.pursuit == IN_EXCLUSIVE_LOCK;
    if (doing.pursuit == IN_ACCESS)
        add_access(list, ledger, doing.operand);
    else if (doing.pursuit == IN_EXPOSURE)
        add_pairings(list, ledger, SIDE_POST);
    else if (doing.pursuit == IN_MEETING)
        add_meeting(list, ledger);
    else if (doing.pursuit == IN_SHARED_LOCK || doing.pursuit == IN_EXCLUSIVE_LOCK)
        add(list, lock);
    else if (doing.pursuit == IN_GATE)
        add(list, on_target(ledger, ERRAND_GATE, doing.operand));
}

void errands_of_call(struct errand_list *list, const struct activity *activity,
                     const struct request_format *requests) {
    union doing doing = activity_doing(activity);
    uint64_t subject = PEEK(activity->subject);
    list->count = 0;
    list->has_unseen = false;
    list->mode = doing.pursuit == IN_ANY_REQUEST ? NEEDS_ANY : NEEDS_ALL;
    for (int i = 0; doing.pursuit == IN_ERRANDS && i < doing.operand; i++)
        add(list, errand_load(&activity->errands[i]));
    if (doing.pursuit == IN_REQUEST)
        add_request(list, subject);
    else if (doing.pursuit == IN_ALL_REQUESTS || doing.pursuit == IN_ANY_REQUEST)
        add_requests(list, subject, doing.operand, requests);
    else if (doing.pursuit >= IN_ACCESS && ledger_of(subject, doing.operand))
        add_on_window(list, ledger_of(subject, doing.operand), doing);
    if (list->count == 0)
        add_unseen(list);
}

void errands_of_poll(struct errand_list *list, const struct activity *activity) {
    const struct ledger *ledger = ledger_of(PEEK(activity->polled_window), ALL_TARGETS);
    list->count = 0;
    list->mode = POLLS;
    if (ledger)
        add_pairings(list, ledger, SIDE_POST);
}
