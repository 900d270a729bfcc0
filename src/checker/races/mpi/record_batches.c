#include "checker/races/mpi/record_batches.h"

#include "checker/races/core/budget.h"
#include "checker/races/mpi/clock_channel.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "transport/host.h"
#include "util/hash.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_UNREAD = 16, HINT_BITS = 12 };

/* In messages: from one rank, and from all ranks to one. */
enum { LARGEST_BURST = 2048, ALL_BURSTS = 32768 };

/* A tick seldom makes more than two messages, so a busy rank keeps up without bursts. */
enum { TICKS_WHEN_IDLE = 64, TICKS_WHEN_BUSY = MOST_UNREAD / 2 };

struct batch_queue {
    struct completed_access *waiting;
    size_t first; /* those before it have been sent */
    size_t count;
    size_t room;
    struct message *unread;
    int unread_count;
    bool is_busy;
    struct batch_queue *next_busy;
};

struct batch_queue *busy_queues;
bool batches_have_grown, batches_are_held;
tick batches_due_at;

static struct batch_queue *queues;
static int largest_burst;
static uint32_t hints[1 << HINT_BITS]; /* where an address may be waiting already */

bool batches_start(void) {
    largest_burst = (int)larger(MOST_UNREAD, smaller(LARGEST_BURST, ALL_BURSTS / (size_t)job.size));
    batches_due_at = host.is_whole_job ? INT64_MAX : TICKS_WHEN_IDLE;
    queues = calloc((size_t)job.size, sizeof *queues);
    return queues;
}

static void send_one_message(struct batch_queue *queue) {
    const struct completed_access *first = &queue->waiting[queue->first];
    size_t count = 1;
    while (count < ACCESSES_PER_MESSAGE && queue->first + count < queue->count &&
           first[count].record.issue_clock == first->record.issue_clock)
        count++;
    if (clock_channel_send_accesses((int)(queue - queues), first, count, &queue->unread))
        queue->unread_count++;
    else
        coverage_gap("there was no memory to send accesses to another host");
    for (size_t i = 0; i < count; i++)
        snapshot_drop(first[i].record.issue_clock);
    queue->first += count;
}

/* A target that has read all its messages gets a backlog at once, or that would grow for good. */
static void dispatch(struct batch_queue *queue, int most_when_read) {
    queue->unread_count -= messages_free_sent(&queue->unread);
    const int most = queue->unread ? MOST_UNREAD : most_when_read;
    while (queue->first < queue->count && queue->unread_count < most)
        send_one_message(queue);
    if (queue->first < queue->count)
        return;
    queue->first = queue->count = 0;
    if (queue->room > SMALL_ARRAY) {
        budget_free_array(queue->waiting, queue->room, sizeof *queue->waiting);
        queue->waiting = NULL;
        queue->room = 0;
    }
}

static bool make_room(struct batch_queue *queue) {
    if (queue->first >= queue->room / 2 && queue->first > 0) {
        queue->count -= queue->first;
        memmove(queue->waiting, queue->waiting + queue->first,
                queue->count * sizeof *queue->waiting);
        queue->first = 0;
        return true;
    }
    struct completed_access *grown = budget_grow_array(queue->waiting, &queue->room, sizeof *grown);
    if (grown)
        queue->waiting = grown;
    return grown;
}

/* Merges `new`, which came after `old` had completed, if it repeats or continues that. */
static bool absorb(struct completed_access *old, const struct completed_access *new) {
    bool repeats = old->bytes.first == new->bytes.first && old->bytes.end == new->bytes.end;
    bool continues = old->bytes.end == new->bytes.first && old->record.time == new->record.time;
    if (!(repeats || continues) || !old->is_latest || !new->is_latest ||
        old->record.issue_clock != new->record.issue_clock ||
        old->record.exposure != new->record.exposure ||
        !have_one_site(&old->record, &new->record) || !have_one_class(&old->record, &new->record))
        return false;
    old->bytes.end = new->bytes.end;
    old->record.time = new->record.time;
    return true;
}

bool batches_add(int to, const struct completed_access *access) {
    struct batch_queue *queue = &queues[to];
    uint32_t *hint = &hints[hash_slot(
        access->bytes.first + access->record.site.offset + access->record.site.stack, HINT_BITS)];
    batches_have_grown = true;
    if (!queue->is_busy) {
        queue->is_busy = true;
        LL_PREPEND2(busy_queues, queue, next_busy);
    }
    if ((queue->first <= *hint && *hint < queue->count && absorb(&queue->waiting[*hint], access)) ||
        (queue->first < queue->count && absorb(&queue->waiting[queue->count - 1], access)))
        return true;
    if (queue->count == queue->room && !make_room(queue))
        return false;
    *hint = (uint32_t)queue->count;
    queue->waiting[queue->count++] = *access;
    snapshot_hold(access->record.issue_clock);
    if (queue->count % (2 * (size_t)ACCESSES_PER_MESSAGE) == 0 && !batches_are_held)
        dispatch(queue, largest_burst);
    return true;
}

static bool dispatch_all(int most_when_read) {
    for (struct batch_queue **place = &busy_queues; *place;) {
        struct batch_queue *queue = *place;
        dispatch(queue, most_when_read);
        queue->is_busy = queue->count || queue->unread;
        if (queue->is_busy)
            place = &queue->next_busy;
        else
            *place = queue->next_busy;
    }
    return !busy_queues;
}

bool batches_send(void) {
    return dispatch_all(largest_burst);
}

bool batches_send_evenly(void) {
    return dispatch_all(MOST_UNREAD);
}

void batches_exchange(void) {
    const bool has_sent_all = batches_send();
    const bool is_busy = clock_channel_collect() || !has_sent_all;
    batches_due_at = thread_states.time + (is_busy ? TICKS_WHEN_BUSY : TICKS_WHEN_IDLE);
}

void batches_send_to(int to) {
    struct batch_queue *queue = &queues[to];
    while (queue->first < queue->count)
        send_one_message(queue);
}

bool batches_have_reached(int to) {
    return !queues[to].count && !queues[to].unread;
}
