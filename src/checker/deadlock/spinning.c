#include "checker/deadlock/spinning.h"

#include "state/polls.h"

#include <stdlib.h>

/* What a thread's latest calls were. */
struct loop {
    const struct recent_call *fetch; /* the latest, or NULL */
    const struct recent_call *sync;
    bool completes;
    bool does_more;
};

static struct loop loop_in(const struct recent_calls *recent, uint64_t first, uint64_t end) {
    struct loop loop = {0};
    for (uint64_t i = larger(first, end - smaller(end, RECENT_CALLS_LENGTH)); i < end; i++) {
        const struct recent_call *entry = &recent->calls[i % RECENT_CALLS_LENGTH];
        const enum call call = call_of_entry(entry);
        const enum call_category category = call_category_of(call);
        if (category == CATEGORY_OPERATION && call_table[call].result)
            loop.fetch = entry;
        else if (category == CATEGORY_SYNC)
            loop.sync = entry;
        else if (category == CATEGORY_FLUSH || category == CATEGORY_UNLOCK)
            loop.completes = true;
        else
            loop.does_more |= category != CATEGORY_LOCK && category != CATEGORY_COMPLETION;
    }
    return loop;
}

static struct poll *poll_of(struct recent_calls *recent) {
    struct poll *poll = recent->poll;
    if (!poll && (poll = calloc(1, sizeof *poll))) {
        pthread_mutex_init(&poll->mutex, NULL);
        recent->poll = poll;
    }
    return poll;
}

static void show(struct poll *poll, struct polled_cell cell, const void *site, enum call call,
                 uint64_t now) {
    if (!poll->since_ns || !cells_are_in_one_place(&cell, &poll->shown) ||
        cell.value != poll->shown.value || cell.size != poll->shown.size)
        poll->since_ns = now;
    poll->shown = cell;
    poll->shown_site = site;
    poll->shown_call = call;
}

static void follow_fetches(struct poll *poll, const struct recent_call *fetch,
                           caller_forgetter *forget, uint64_t now) {
    pthread_mutex_lock(&poll->mutex);
    if (!poll->is_wanted && poll->cell.size)
        show(poll, poll->cell, poll->site, poll->call, now);
    else if (!poll->is_wanted || poll->shown_call == CALL_Win_sync)
        poll->since_ns = 0;
    pthread_mutex_unlock(&poll->mutex);
    poll->is_wanted = true;
    forget(load_relaxed(fetch->address));
}

static void follow(struct recent_calls *recent, caller_forgetter *forget, uint64_t now) {
    const uint64_t count = load_relaxed(recent->count);
    struct poll *poll = count ? poll_of(recent) : NULL;
    if (!poll || (count == poll->calls_seen && now - poll->last_call_ns < 2 * SHORTEST_STALL))
        return;
    struct loop loop = loop_in(recent, poll->calls_seen, count);
    const uint64_t other_waits = load_relaxed(recent->other_waits);
    loop.does_more |= other_waits != poll->other_waits_seen;
    poll->other_waits_seen = other_waits;
    poll->last_call_ns = count == poll->calls_seen ? poll->last_call_ns : now;
    poll->calls_seen = count;
    if (!loop.does_more && loop.fetch && loop.completes) {
        follow_fetches(poll, loop.fetch, forget, now);
        return;
    }
    poll->is_wanted = false;
    pthread_mutex_lock(&poll->mutex);
    poll->cell = (struct polled_cell){0};
    pthread_mutex_unlock(&poll->mutex);
    if (!loop.does_more && !loop.fetch && loop.sync)
        show(poll, (struct polled_cell){load_relaxed(loop.sync->window), .size = 0},
             load_relaxed(loop.sync->address), CALL_Win_sync, now);
    else
        poll->since_ns = 0;
}

static bool spins(const struct poll *poll, uint64_t now) {
    return poll && poll->since_ns && now - poll->since_ns >= SHORTEST_STALL;
}

void spinning_detect(struct stall *stall, caller_forgetter *forget, uint64_t now) {
    for (struct recent_calls *each = all_recent_calls; each; each = each->next) {
        follow(each, forget, now);
        const struct poll *poll = each->poll;
        if (!spins(poll, now))
            continue;
        stall->stalled_calls += hash_mix((uintptr_t)poll, poll->since_ns);
        if (!stall->since_ns || poll->since_ns < stall->since_ns)
            stall->since_ns = poll->since_ns;
    }
}

/* A call through a language binding has left only the binding's address. */
static struct portable_site site_of_past(const void *address, enum call call) {
    const void *place = callsite_of_past_call(address);
    return own_site((struct callsite){place ? place : address, .call = call});
}

void spinning_capture(struct snapshot_writer *writer, const struct sync_state *sync, uint64_t now) {
    int number = 0;
    for (const struct recent_calls *each = all_recent_calls; each; each = each->next) {
        const struct poll *poll = each->poll;
        struct cell_fact *fact =
            spins(poll, now) && poll->shown.window == sync->window->handle
                ? snapshot_add(writer, FACT_POLL, sync->id, number++, sizeof *fact)
                : NULL;
        if (!fact)
            continue;
        const struct polled_cell *cell = &poll->shown;
        *fact = (struct cell_fact){
            cell->size ? own_site((struct callsite){poll->shown_site, .call = poll->shown_call})
                       : site_of_past(poll->shown_site, poll->shown_call),
            cell->displacement, cell->value,
            cell->size && window_has_rank(sync->window, cell->target)
                ? rank_map_at(&sync->rank_map, cell->target)
                : ANY_PEER};
        writer->snapshot->wants_lock = true;
    }
    for (const struct swap *swap = latest_swaps; swap < latest_swaps + COUNT_OF(latest_swaps);
         swap++) {
        const int target = load_relaxed(swap->target);
        struct cell_fact *fact =
            load_relaxed(swap->window) == sync->window->handle && load_relaxed(swap->address) &&
                    window_has_rank(sync->window, target)
                ? snapshot_add(writer, FACT_SWAP, sync->id, number++, sizeof *fact)
                : NULL;
        if (fact)
            *fact =
                (struct cell_fact){site_of_past(load_relaxed(swap->address), CALL_Compare_and_swap),
                                   load_relaxed(swap->displacement), load_relaxed(swap->value),
                                   rank_map_at(&sync->rank_map, target)};
    }
}
