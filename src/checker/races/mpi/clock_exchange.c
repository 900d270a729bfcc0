#include "checker/races/mpi/clock_exchange.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"

void clock_exchange_prepare(struct thread_state *thread, int ranks) {
    if (ranks == job.size && (pending_count || thread_states.alive > 1)) {
        thread->clock[UNSETTLED_IN] = thread->clock[ROUND] + 1;
        thread_note_change(thread);
    }
}

bool clock_exchange_conclude(struct thread_state *thread, int ranks) {
    static tick settled[FIRST_CLOCK_INDEX + MOST_CLOCK_ENTRIES];
    if (ranks != job.size)
        return false;
    bool has_settled = thread->clock[UNSETTLED_IN] <= thread->clock[ROUND];
    if (has_settled) {
        clock_copy(settled, thread->clock);
        settled_clock = settled;
        flag_sets_expire();
    }
    thread->clock[ROUND]++;
    thread_note_change(thread);
    return has_settled;
}

static struct clock_message *await_message(int from, const struct label *label) {
    for (struct wait_timer timer = {0};; clock_channel_wait(&timer)) {
        struct clock_message *message = clock_channel_message(from, label, 0);
        if (message)
            return message;
        if (busy_queues)
            batches_send();
    }
}

/* By dissemination: after each step a rank has the clocks of twice as many. */
static void exchange(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                     uint64_t channel) {
    const struct label label = {channel, .tag = TAG_CLOCK_EXCHANGE};
    int size = rank_map->count;
    for (int distance = 1; distance < size; distance *= 2) {
        int from = rank_map_at(rank_map, (rank - distance + size) % size);
        thread->is_published = true;
        clock_channel_send_clock(rank_map_at(rank_map, (rank + distance) % size), label,
                                 thread->clock);
        struct clock_message *message = await_message(from, &label);
        thread_acquire(thread, message->times);
        clock_channel_discard(from, message);
    }
}

/* The second exchange keeps a rank from ending the job while another is still reporting. */
void settle_batches(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                    uint64_t channel) {
    struct wait_timer timer = {0};
    for (int member = 0; busy_queues && member < rank_map->count; member++)
        while (!batches_send() && !batches_have_reached(rank_map_at(rank_map, member)))
            clock_channel_wait(&timer);
    exchange(thread, rank_map, rank, channel);
    exchange(thread, rank_map, rank, channel);
}

bool exchange_clocks_on_window(struct thread_state *thread, struct race_window *window) {
    clock_exchange_prepare(thread, window->rank_map.count);
    thread->is_published = true;
    if (window->spans_hosts)
        settle_batches(thread, &window->rank_map, window->common->rank, window->common->id);
    else
        exchange(thread, &window->rank_map, window->common->rank, window->common->id);
    return clock_exchange_conclude(thread, window->rank_map.count);
}
