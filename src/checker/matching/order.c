#include "checker/matching/order.h"

#include "checker/matching/mismatches.h"
#include "transport/host.h"
#include "transport/outbox.h"

static struct testimony testimony_of(const struct appointment *appointment, uint64_t number) {
    return (struct testimony){.number = number,
                              .site =
                                  portable_site_of(appointment->site, host.ranks[host.own_seat]),
                              .meeting = appointment->meeting};
}

static void compare(struct agenda *agenda, const struct letter *letter) {
    const struct testimony *theirs = &letter->testimony;
    const struct appointment *own = agenda_at(agenda, theirs->number);
    if (!own || agenda->is_broken || ledgers_are_damaged() ||
        appointment_symbol(own->window, own->meeting, own->site.call) ==
            appointment_symbol(letter->window, theirs->meeting, theirs->site.call))
        return;
    bool on_same_window = own->window == letter->window;
    agenda->is_broken = !on_same_window || (own->meeting ^ theirs->meeting) & MEETING_KIND;
    struct window_tag window = tag_of(ledger_find(own->window));
    struct testimony ours = testimony_of(own, theirs->number);
    report_disagreement(&window, &ours, theirs, on_same_window);
}

static COLD void tell_neighbours(const struct ledger *ledger,
                                 const struct appointment *appointment) {
    struct letter letter = {.kind = LETTER_APPOINTMENT,
                            .window = ledger->id,
                            .reference = ledger->agenda->id,
                            .testimony = testimony_of(appointment, ledger->agenda->count)};
    if (ledger->rank > 0)
        outbox_add(roster_at(&ledger->roster, ledger->rank - 1), &letter);
    if (ledger->rank + 1 < ledger->roster.count)
        outbox_add(roster_at(&ledger->roster, ledger->rank + 1), &letter);
}

void check_order(struct ledger *ledger, struct callsite call, uint8_t meeting) {
    struct agenda *agenda = ledger->agenda;
    if (meeting != MEETING_CREATION) {
        ledger->meetings++;
        ledger->meeting_history = ledger->meeting_history << MEETING_BITS | meeting;
        ledger->meeting_sites[ledger->meetings % MEETING_SITES] = call;
    }
    struct appointment appointment = {ledger->id, call, meeting};
    /* A rank that has missed a window numbers its calls unlike the others. */
    if (UNLIKELY(!agenda_add(agenda, &appointment)) && !ledgers_are_damaged())
        tell_neighbours(ledger, &appointment);
    for (struct letter kept;
         UNLIKELY(agenda->ahead.first) && tray_take(&agenda->ahead, agenda->count, &kept);)
        compare(agenda, &kept);
}

void read_appointment(const struct letter *letter) {
    struct ledger *ledger = letter->reference ? NULL : ledger_find(letter->window);
    struct agenda *agenda = ledger ? ledger->agenda : NULL;
    if (letter->reference)
        agenda = agenda_of(letter->reference);
    if (agenda && letter->testimony.number > agenda->count)
        tray_put(&agenda->ahead, letter);
    else if (agenda)
        compare(agenda, letter);
}
