#include "checker/matching/sync_state.h"

#include "report/coverage.h"
#include "transport/host.h"

#include <stdlib.h>

enum { RETIRED_KEPT = 32 };

struct biased_lock ledgers_guard;

static struct ledger *ledgers;
static struct ledger *retired[RETIRED_KEPT];
static unsigned retirements;
static bool damaged;

static void *give_up(void) {
    damaged = true;
    coverage_gap("there was no memory to compare a window's epochs with other ranks'");
    return NULL;
}

bool ledgers_are_damaged(void) {
    return damaged;
}

static void destroy(struct ledger *ledger) {
    for (struct partner *partner = ledger->first_partner, *next = NULL; partner; partner = next) {
        next = partner->next;
        for (int side = 0; side < SIDES; side++) {
            tray_empty(&partner->sides[side].ahead);
            tray_empty(&partner->sides[side].farewell);
        }
        free(partner);
    }
    if (ledger->owns_agenda && ledger->agenda) {
        tray_empty(&ledger->agenda->ahead);
        free(ledger->agenda);
    }
    roster_release(&ledger->roster);
    sparse_destroy(&ledger->partners, NULL);
    free(ledger);
}

struct ledger *ledger_open(uint64_t id, const struct roster *roster, int rank, bool own_agenda) {
    struct ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger)
        return give_up();
    ledger->id = id;
    ledger->roster = roster_copy(roster);
    ledger->rank = rank;
    ledger->spans_hosts = !host_seats_all(roster);
    ledger->owns_agenda = own_agenda;
    ledger->agenda = own_agenda ? calloc(1, sizeof *ledger->agenda) : agenda_of(roster->hash);
    if (ledger->agenda)
        HASH_ADD(hh, ledgers, id, sizeof id, ledger);
    if (ledger->agenda && HASH_WAS_ADDED(ledger))
        return ledger;
    destroy(ledger);
    return give_up();
}

struct ledger *ledger_find(uint64_t id) {
    struct ledger *ledger = NULL;
    HASH_FIND(hh, ledgers, &id, sizeof id, ledger);
    return ledger;
}

struct ledger *ledgers_first(void) {
    return ledgers;
}

void ledger_drop_if_settled(struct ledger *ledger) {
    if (!ledger->has_expired || ledger->farewells_due > 0)
        return;
    HASH_DEL(ledgers, ledger);
    destroy(ledger);
}

void ledger_retire(struct ledger *ledger) {
    ledger->window = NULL;
    for (struct partner *partner = ledger->first_partner; partner; partner = partner->next) {
        free(partner->regions);
        partner->regions = NULL;
    }
    struct ledger **place = &retired[retirements++ % RETIRED_KEPT];
    if (*place) {
        (*place)->has_expired = true;
        ledger_drop_if_settled(*place);
    }
    *place = ledger;
}

struct partner *partner_make(struct ledger *ledger, int rank) {
    struct partner *partner = calloc(1, sizeof *partner);
    if (!partner || !sparse_set(&ledger->partners, (unsigned)rank, (uintptr_t)partner)) {
        free(partner);
        return give_up();
    }
    partner->rank = rank;
    partner->world_rank = roster_at(&ledger->roster, rank);
    partner->seat = host_seat_of(partner->world_rank);
    partner->next = ledger->first_partner;
    return ledger->first_partner = partner;
}

struct testimony ledger_testimony(const struct ledger *ledger, const struct group_call *call,
                                  uint64_t number) {
    return (struct testimony){.number = number,
                              .site = portable_site_of(call->site, ledger_world_rank(ledger)),
                              .group = call->group};
}

struct testimony pairing_testimony(const struct ledger *ledger, const struct partner *partner,
                                   enum side side) {
    const struct pairing *pairing = &partner->sides[side];
    struct testimony testimony = ledger_testimony(
        ledger, pairing->calls ? &pairing->latest : &ledger->latest[side], pairing->calls);
    testimony.nocheck = pairing->nochecks & 1;
    return testimony;
}
