#include "checker/matching/exposure.h"

#include "checker/matching/mismatches.h"

enum {
    UNASKED_EPOCHS = 8,     /* a window's first, which are told to ranks that have sent no notice */
    NOTICES_PER_NOTICE = 8, /* the credit that one from the other side gives */
    /* Beyond this, telling every member would open too many connections. */
    MOST_RANKS_TOLD = 64,
};

_Atomic uint64_t unannounced_window;

static void notify(const struct sync_state *sync, const struct partner *partner,
                   struct notices *notices, enum message_topic topic, const struct group_call *call,
                   uint64_t epoch) {
    if (notices->told == epoch && notices->told_having == notices->heard)
        return;
    notices->told = epoch;
    notices->told_having = notices->heard;
    sync_state_tell(sync, partner->rank,
                    (struct matching_message){.topic = (uint8_t)topic,
                                              .reference = notices->heard,
                                              .call = group_remote_call(call, epoch)});
}

static void tell_of_exposure(const struct sync_state *sync, struct partner *partner) {
    if (partner->node_rank < 0)
        notify(sync, partner, &partner->of_exposure, MESSAGE_EXPOSED, &sync->exposure,
               sync->exposures);
}

static const struct lock_record *lock_on(const struct sync_state *sync,
                                         const struct partner *partner) {
    return partner->lock.number ? &partner->lock : &sync->lock_all;
}

static void tell_of_lock(const struct sync_state *sync, struct partner *partner) {
    const struct lock_record *lock = lock_on(sync, partner);
    notify(sync, partner, &partner->of_lock, MESSAGE_LOCKED,
           &(struct group_call){.site = lock->site}, lock->number);
}

static bool spend_credit(struct notices *notices) {
    return notices->credit > 0 && notices->credit--;
}

static void defer_notice(const struct sync_state *sync) {
    if (sync->late_announcements < UNASKED_EPOCHS)
        store_relaxed(unannounced_window, sync->id);
}

static void drop_deferred_notice(const struct sync_state *sync) {
    if (load_relaxed(unannounced_window) == sync->id)
        store_relaxed(unannounced_window, 0);
}

static void make_all_partners(struct sync_state *sync) {
    for (int rank = 0; sync->rank_map.count <= MOST_RANKS_TOLD && rank < sync->rank_map.count;
         rank++)
        partner_of(sync, rank);
}

static void tell_everyone_of_exposure(struct sync_state *sync) {
    make_all_partners(sync);
    for (struct partner *each = sync->first_partner; each; each = each->next)
        tell_of_exposure(sync, each);
}

void exposure_announce_late(void) {
    struct sync_state *sync = sync_state_find(atomic_exchange(&unannounced_window, 0));
    if (!sync || !sync->window)
        return;
    sync->late_announcements++;
    if (sync->is_exposed)
        tell_everyone_of_exposure(sync);
    for (struct partner *each = sync->first_partner; each; each = each->next)
        if (each->node_rank < 0 && lock_on(sync, each)->number)
            tell_of_lock(sync, each);
}

static NOINLINE void announce_exposure(struct sync_state *sync) {
    if (sync->exposures <= UNASKED_EPOCHS)
        tell_everyone_of_exposure(sync);
    else
        defer_notice(sync);
    bool has_listeners = false;
    for (struct partner *each = sync->first_partner; sync->has_listeners && each;
         each = each->next) {
        if (spend_credit(&each->of_exposure)) {
            tell_of_exposure(sync, each);
            has_listeners = true;
        }
    }
    sync->has_listeners = has_listeners;
}

/* A site is dear to make portable, and a program posts from few. */
static const struct portable_site *portable_post(struct callsite call) {
    static struct known_post {
        const void *address;
        struct portable_site site;
    } known[16];
    struct known_post *post = &known[hash_slot((uintptr_t)call.address, 4)];
    if (UNLIKELY(post->address != call.address))
        *post = (struct known_post){call.address, own_site(call)};
    return &post->site;
}

void exposure_begin(struct sync_state *sync, struct callsite call, const struct members *origins) {
    sync->exposures++;
    sync->is_exposed = true;
    sync->exposure = origins->count ? sync->latest[SIDE_POST] : (struct group_call){.site = call};
    struct exposure_slot *slot = sync->slot = exposure_claim(sync->slot, sync->id);
    if (LIKELY(slot)) {
        uint64_t named = 0;
        for (int i = 0; i < origins->count; i++)
            named |= UINT64_C(1) << (unsigned)origins->ranks[i] % 64;
        store_relaxed(slot->named, named);
        slot->site = *portable_post(call);
        slot->group = sync->exposure.group;
        exposure_flip(slot);
    }
    if (sync->spans_hosts)
        announce_exposure(sync);
}

void exposure_end(struct sync_state *sync) {
    if (sync->is_exposed && sync->slot)
        exposure_flip(sync->slot);
    sync->is_exposed = false;
    drop_deferred_notice(sync);
}

/* The target may be rewriting the site, which at worst garbles a report that is true. */
static COLD void report_from_slot(const struct sync_state *sync, const struct partner *partner,
                                  struct callsite lock, const struct exposure_slot *slot) {
    struct remote_call post = {.site = slot->site, .group = slot->group};
    post.site.rank = partner->world_rank;
    report_locked_and_exposed(window_label_of(sync), own_site(lock), &post);
}

static void look_at_slot(struct sync_state *sync, int target, struct callsite lock,
                         bool unlocking) {
    int node_rank = node_rank_of(rank_map_at(&sync->rank_map, target));
    const struct exposure_slot *slot = node_rank < 0 ? NULL : exposure_find(node_rank, sync->id);
    if (UNLIKELY(!slot && node_rank >= 0 && load_relaxed(exposure_table(node_rank)->lacks_slots)))
        limit_reached(LIMIT_EXPOSURES);
    struct partner *partner = slot && target != sync->rank ? partner_of(sync, target) : NULL;
    uint64_t serial = exposure_serial(slot, sync->id);
    if (!partner)
        return;
    /* What was reported at the lock counts as over already. */
    if (unlocking ? serial > partner->exposure_when_locked : serial % 2)
        report_from_slot(sync, partner, lock, slot);
    partner->exposure_when_locked = serial + serial % 2;
}

static void look_at_targets(struct sync_state *sync, int target, struct callsite lock,
                            bool unlocking) {
    if (!load_relaxed(host_windows()->posted[sync->id % POSTED_FLAGS]))
        return;
    if (target != ALL_TARGETS)
        look_at_slot(sync, target, lock, unlocking);
    for (int rank = 0; target == ALL_TARGETS && rank < sync->rank_map.count; rank++)
        look_at_slot(sync, rank, lock, unlocking);
}

static void announce_lock(struct sync_state *sync, struct partner *partner, bool unasked) {
    if (partner && partner->node_rank < 0 && (spend_credit(&partner->of_lock) || unasked))
        tell_of_lock(sync, partner);
}

void exposure_check_lock(struct sync_state *sync, struct callsite lock, int target) {
    look_at_targets(sync, target, lock, false);
    if (!sync->spans_hosts)
        return;
    struct lock_record record = {++sync->locks, lock};
    bool unasked = record.number <= UNASKED_EPOCHS;
    if (!unasked)
        defer_notice(sync);
    if (target != ALL_TARGETS) {
        struct partner *partner = partner_of(sync, target);
        if (partner)
            partner->lock = record;
        announce_lock(sync, partner, unasked);
        return;
    }
    sync->lock_all = record;
    if (unasked)
        make_all_partners(sync);
    for (struct partner *each = sync->first_partner; each; each = each->next)
        announce_lock(sync, each, unasked);
}

void exposure_check_unlock(struct sync_state *sync, struct callsite lock, int target) {
    look_at_targets(sync, target, lock, true);
    exposure_forget_lock(sync, target);
}

void exposure_forget_lock(struct sync_state *sync, int target) {
    drop_deferred_notice(sync);
    if (target == ALL_TARGETS)
        sync->lock_all.number = 0;
    else if (partner_if_made(sync, target))
        partner_if_made(sync, target)->lock.number = 0;
}

static void note_notice(struct notices *notices, const struct matching_message *message) {
    notices->heard = message->call.number;
    notices->credit = NOTICES_PER_NOTICE;
}

void read_notice(struct sync_state *sync, const struct matching_message *message) {
    struct partner *partner = partner_of(sync, message->sender);
    if (!partner)
        return;
    if (message->topic == MESSAGE_EXPOSED) {
        const struct lock_record *lock = lock_on(sync, partner);
        note_notice(&partner->of_lock, message);
        if (lock->number && lock->number == message->reference)
            report_locked_and_exposed(window_label_of(sync), own_site(lock->site), &message->call);
        else if (lock->number)
            tell_of_lock(sync, partner);
        return;
    }
    note_notice(&partner->of_exposure, message);
    sync->has_listeners = true;
    if (sync->is_exposed && sync->exposures == message->reference) {
        struct remote_call post = group_remote_call(&sync->exposure, 0);
        report_locked_and_exposed(window_label_of(sync), message->call.site, &post);
    } else if (sync->is_exposed) {
        tell_of_exposure(sync, partner);
    }
}
