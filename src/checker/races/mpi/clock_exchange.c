#include "checker/races/mpi/clock_exchange.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"

void meeting_prepare(struct strand *strand, int ranks) {
    if (ranks == job.size && (pending_exists() || strands.alive > 1)) {
        strand->clock[UNSETTLED_IN] = strand->clock[ROUND] + 1;
        strand_note_change(strand);
    }
}

bool meeting_conclude(struct strand *strand, int ranks) {
    static tick settled[FIRST_LANE + MOST_LANES];
    if (ranks != job.size)
        return false;
    bool has_settled = strand->clock[UNSETTLED_IN] <= strand->clock[ROUND];
    if (has_settled) {
        clock_copy(settled, strand->clock);
        settled_clock = settled;
        flag_sets_expire();
    }
    strand->clock[ROUND]++;
    strand_note_change(strand);
    return has_settled;
}

static struct clock_letter *await_letter(int from, const struct label *label) {
    for (struct patience patience = {0};; courier_wait(&patience)) {
        struct clock_letter *letter = courier_letter(from, label, 0);
        if (letter)
            return letter;
        if (busy_docks)
            freight_send();
    }
}

/* By dissemination: after each step a rank has heard from twice as many. */
static void exchange(struct strand *strand, const struct roster *roster, int rank,
                     uint64_t channel) {
    const struct label label = {channel, .tag = TAG_MEETING};
    int size = roster->count;
    for (int distance = 1; distance < size; distance *= 2) {
        int from = roster_at(roster, (rank - distance + size) % size);
        strand->is_published = true;
        courier_send_clock(roster_at(roster, (rank + distance) % size), label, strand->clock);
        struct clock_letter *letter = await_letter(from, &label);
        strand_acquire(strand, letter->times);
        courier_discard(from, letter);
    }
}

/* The second exchange keeps a rank from ending the job while another is still reporting. */
void settle_freight(struct strand *strand, const struct roster *roster, int rank,
                    uint64_t channel) {
    struct patience patience = {0};
    for (int member = 0; busy_docks && member < roster->count; member++)
        while (!freight_send() && !freight_has_reached(roster_at(roster, member)))
            courier_wait(&patience);
    exchange(strand, roster, rank, channel);
    exchange(strand, roster, rank, channel);
}

bool meet_on_window(struct strand *strand, struct race_window *window) {
    meeting_prepare(strand, window->roster.count);
    strand->is_published = true;
    if (window->spans_hosts)
        settle_freight(strand, &window->roster, window->rank, window->id);
    else
        exchange(strand, &window->roster, window->rank, window->id);
    return meeting_conclude(strand, window->roster.count);
}
