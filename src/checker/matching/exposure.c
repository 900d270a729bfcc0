#include "checker/matching/exposure.h"

#include "checker/matching/mismatches.h"
#include "transport/outbox.h"

enum {
    UNASKED_EPOCHS = 8,
    NOTICES_PER_NOTICE = 8,
    /* Beyond this, telling every member would open too many connections. */
    LARGEST_AUDIENCE = 64,
};

_Atomic uint64_t unannounced_window;

void exposure_prepare(const struct ledger *ledger, struct window *window) {
    static const _Atomic bool always = true;
    window->may_be_exposed =
        ledger->spans_hosts ? &always : &board->posted[ledger->id % POSTED_FLAGS];
}

static void notify(const struct ledger *ledger, const struct partner *partner,
                   struct notices *notices, enum letter_kind kind, const struct group_call *call,
                   uint64_t epoch) {
    if (notices->told == epoch && notices->told_having == notices->heard)
        return;
    notices->told = epoch;
    notices->told_having = notices->heard;
    outbox_add(partner->world_rank,
               &(struct letter){.kind = (uint8_t)kind,
                                .window = ledger->id,
                                .writer = ledger->rank,
                                .reference = notices->heard,
                                .testimony = ledger_testimony(ledger, call, epoch)});
}

static void tell_of_exposure(const struct ledger *ledger, struct partner *partner) {
    if (partner->seat < 0)
        notify(ledger, partner, &partner->of_exposure, LETTER_EXPOSED, &ledger->exposure,
               ledger->exposures);
}

static const struct lock_record *lock_on(const struct ledger *ledger,
                                         const struct partner *partner) {
    return partner->lock.number ? &partner->lock : &ledger->lock_all;
}

static void tell_of_lock(const struct ledger *ledger, struct partner *partner) {
    const struct lock_record *lock = lock_on(ledger, partner);
    notify(ledger, partner, &partner->of_lock, LETTER_LOCKED,
           &(struct group_call){.site = lock->site}, lock->number);
}

static bool spend_credit(struct notices *notices) {
    return notices->credit > 0 && notices->credit--;
}

static void keep_quiet(const struct ledger *ledger) {
    if (ledger->late_announcements < UNASKED_EPOCHS)
        POKE(unannounced_window, ledger->id);
}

static void end_quiet(const struct ledger *ledger) {
    if (PEEK(unannounced_window) == ledger->id)
        POKE(unannounced_window, 0);
}

static void meet_everyone(struct ledger *ledger) {
    for (int rank = 0; ledger->roster.count <= LARGEST_AUDIENCE && rank < ledger->roster.count;
         rank++)
        partner_of(ledger, rank);
}

static void tell_everyone_of_exposure(struct ledger *ledger) {
    meet_everyone(ledger);
    for (struct partner *each = ledger->first_partner; each; each = each->next)
        tell_of_exposure(ledger, each);
}

void exposure_announce_late(void) {
    struct ledger *ledger = ledger_find(atomic_exchange(&unannounced_window, 0));
    if (!ledger || !ledger->window)
        return;
    ledger->late_announcements++;
    if (ledger->is_exposed)
        tell_everyone_of_exposure(ledger);
    for (struct partner *each = ledger->first_partner; each; each = each->next)
        if (each->seat < 0 && lock_on(ledger, each)->number)
            tell_of_lock(ledger, each);
}

static NOINLINE void announce_exposure(struct ledger *ledger) {
    if (ledger->exposures <= UNASKED_EPOCHS)
        tell_everyone_of_exposure(ledger);
    else
        keep_quiet(ledger);
    bool has_listeners = false;
    for (struct partner *each = ledger->first_partner; ledger->has_listeners && each;
         each = each->next) {
        if (spend_credit(&each->of_exposure)) {
            tell_of_exposure(ledger, each);
            has_listeners = true;
        }
    }
    ledger->has_listeners = has_listeners;
}

/* A site is dear to make portable, and a program posts from few. */
static const struct portable_site *portable_post(struct ledger *ledger, struct callsite call) {
    static struct known_post {
        const void *address;
        struct portable_site site;
    } known[16];
    struct known_post *post = &known[hash_slot((uintptr_t)call.address, 4)];
    if (UNLIKELY(post->address != call.address))
        *post =
            (struct known_post){call.address, portable_site_of(call, ledger_world_rank(ledger))};
    return &post->site;
}

void exposure_begin(struct ledger *ledger, struct callsite call, const struct members *origins) {
    ledger->exposures++;
    ledger->is_exposed = true;
    ledger->exposure =
        origins->count ? ledger->latest[SIDE_POST] : (struct group_call){.site = call};
    struct exposure_slot *slot = ledger->slot = exposure_claim(ledger->slot, ledger->id);
    if (LIKELY(slot)) {
        uint64_t named = 0;
        for (int i = 0; i < origins->count; i++)
            named |= UINT64_C(1) << (unsigned)origins->ranks[i] % 64;
        POKE(slot->named, named);
        slot->site = *portable_post(ledger, call);
        slot->group = ledger->exposure.group;
        exposure_flip(slot);
    }
    if (ledger->spans_hosts)
        announce_exposure(ledger);
}

void exposure_end(struct ledger *ledger) {
    if (ledger->is_exposed && ledger->slot)
        exposure_flip(ledger->slot);
    ledger->is_exposed = false;
    end_quiet(ledger);
}

static void report(const struct ledger *ledger, struct callsite lock,
                   const struct testimony *post) {
    struct window_tag window = tag_of(ledger);
    struct portable_site site = portable_site_of(lock, ledger_world_rank(ledger));
    report_locked_and_exposed(&window, &site, post);
}

/* The target may be rewriting the site, which at worst garbles a report that is true. */
static COLD void report_from_board(const struct ledger *ledger, const struct partner *partner,
                                   struct callsite lock, const struct exposure_slot *slot) {
    struct testimony post = {.site = slot->site, .group = slot->group};
    post.site.rank = partner->world_rank;
    report(ledger, lock, &post);
}

static void look_at_board(struct ledger *ledger, int target, struct callsite lock, bool unlocking) {
    int seat = host_seat_of(roster_at(&ledger->roster, target));
    const struct exposure_slot *slot = seat < 0 ? NULL : exposure_find(seat, ledger->id);
    if (UNLIKELY(!slot && seat >= 0 && PEEK(board->seats[seat].lacks_slots)))
        limit_reached(LIMIT_EXPOSURES);
    struct partner *partner = slot && target != ledger->rank ? partner_of(ledger, target) : NULL;
    uint64_t serial = exposure_serial(slot, ledger->id);
    if (!partner)
        return;
    /* What was reported at the lock counts as over already. */
    if (unlocking ? serial > partner->exposure_when_locked : serial % 2)
        report_from_board(ledger, partner, lock, slot);
    partner->exposure_when_locked = serial + serial % 2;
}

static void look_at_targets(struct ledger *ledger, int target, struct callsite lock,
                            bool unlocking) {
    if (!PEEK(board->posted[ledger->id % POSTED_FLAGS]))
        return;
    if (target != ALL_TARGETS)
        look_at_board(ledger, target, lock, unlocking);
    for (int rank = 0; target == ALL_TARGETS && rank < ledger->roster.count; rank++)
        look_at_board(ledger, rank, lock, unlocking);
}

static void announce_lock(struct ledger *ledger, struct partner *partner, bool unasked) {
    if (partner && partner->seat < 0 && (spend_credit(&partner->of_lock) || unasked))
        tell_of_lock(ledger, partner);
}

void exposure_check_lock(struct ledger *ledger, struct callsite lock, int target) {
    look_at_targets(ledger, target, lock, false);
    if (!ledger->spans_hosts)
        return;
    struct lock_record record = {++ledger->locks, lock};
    bool unasked = record.number <= UNASKED_EPOCHS;
    if (!unasked)
        keep_quiet(ledger);
    if (target != ALL_TARGETS) {
        struct partner *partner = partner_of(ledger, target);
        if (partner)
            partner->lock = record;
        announce_lock(ledger, partner, unasked);
        return;
    }
    ledger->lock_all = record;
    if (unasked)
        meet_everyone(ledger);
    for (struct partner *each = ledger->first_partner; each; each = each->next)
        announce_lock(ledger, each, unasked);
}

void exposure_check_unlock(struct ledger *ledger, struct callsite lock, int target) {
    look_at_targets(ledger, target, lock, true);
    exposure_forget_lock(ledger, target);
}

void exposure_forget_lock(struct ledger *ledger, int target) {
    end_quiet(ledger);
    if (target == ALL_TARGETS)
        ledger->lock_all.number = 0;
    else if (partner_if_made(ledger, target))
        partner_if_made(ledger, target)->lock.number = 0;
}

static void hear(struct notices *notices, const struct letter *letter) {
    notices->heard = letter->testimony.number;
    notices->credit = NOTICES_PER_NOTICE;
}

void read_notice(struct ledger *ledger, const struct letter *letter) {
    struct partner *partner = partner_of(ledger, letter->writer);
    if (!partner)
        return;
    if (letter->kind == LETTER_EXPOSED) {
        const struct lock_record *lock = lock_on(ledger, partner);
        hear(&partner->of_lock, letter);
        if (lock->number && lock->number == letter->reference)
            report(ledger, lock->site, &letter->testimony);
        else if (lock->number)
            tell_of_lock(ledger, partner);
        return;
    }
    hear(&partner->of_exposure, letter);
    ledger->has_listeners = true;
    if (ledger->is_exposed && ledger->exposures == letter->reference) {
        struct window_tag window = tag_of(ledger);
        struct testimony post = ledger_testimony(ledger, &ledger->exposure, 0);
        report_locked_and_exposed(&window, &letter->testimony.site, &post);
    } else if (ledger->is_exposed) {
        tell_of_exposure(ledger, partner);
    }
}
