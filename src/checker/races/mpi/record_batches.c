#include "checker/races/mpi/record_batches.h"

#include "checker/races/core/budget.h"
#include "checker/races/mpi/clock_channel.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "util/hash.h"

#include <stdlib.h>

enum { MOST_UNREAD = 16, HINT_BITS = 12 };

struct shipment {
    struct shipment *next;
    MPI_Request request;
    void *memory;
};

struct batch_queue {
    struct completed_access *waiting;
    size_t first; /* those before it have been sent */
    size_t count;
    size_t room;
    struct shipment *unread;
    struct shipment *last_unread;
    int unread_count;
    bool is_busy;
    struct batch_queue *next_busy;
};

struct batch_queue *busy_queues;

static struct batch_queue *queues;
static bool has_news;
static uint32_t hints[1 << HINT_BITS]; /* where an address may be waiting already */

bool batches_start(void) {
    queues = calloc((size_t)job.size, sizeof *queues);
    return queues;
}

static void note_receipts(struct batch_queue *batch_queue) {
    for (struct shipment **place = &batch_queue->unread; *place;) {
        struct shipment *shipment = *place;
        int is_read = false;
        library.Test(&shipment->request, &is_read, MPI_STATUS_IGNORE);
        if (!is_read)
            return;
        *place = shipment->next;
        batch_queue->unread_count--;
        free(shipment->memory);
        free(shipment);
    }
}

static void send_one_message(struct batch_queue *batch_queue) {
    const struct completed_access *first = &batch_queue->waiting[batch_queue->first];
    size_t count = 1;
    while (count < ACCESSES_PER_MESSAGE && batch_queue->first + count < batch_queue->count &&
           first[count].record.issue_clock == first->record.issue_clock)
        count++;
    struct shipment *shipment = calloc(1, sizeof *shipment);
    if (shipment && clock_channel_send_accesses((int)(batch_queue - queues), first, count,
                                                &shipment->request, &shipment->memory)) {
        *(batch_queue->unread ? &batch_queue->last_unread->next : &batch_queue->unread) = shipment;
        batch_queue->last_unread = shipment;
        batch_queue->unread_count++;
    } else {
        free(shipment);
        coverage_gap("there was no memory to send accesses to another host");
    }
    for (size_t i = 0; i < count; i++)
        snapshot_drop(first[i].record.issue_clock);
    batch_queue->first += count;
}

static void dispatch(struct batch_queue *batch_queue) {
    note_receipts(batch_queue);
    while (batch_queue->first < batch_queue->count && batch_queue->unread_count < MOST_UNREAD)
        send_one_message(batch_queue);
    if (batch_queue->first < batch_queue->count)
        return;
    batch_queue->first = batch_queue->count = 0;
    if (batch_queue->room > SMALL_ARRAY) {
        budget_free_array(batch_queue->waiting, batch_queue->room, sizeof *batch_queue->waiting);
        batch_queue->waiting = NULL;
        batch_queue->room = 0;
    }
}

static bool make_room(struct batch_queue *batch_queue) {
    if (batch_queue->first >= batch_queue->room / 2 && batch_queue->first > 0) {
        batch_queue->count -= batch_queue->first;
        memmove(batch_queue->waiting, batch_queue->waiting + batch_queue->first,
                batch_queue->count * sizeof *batch_queue->waiting);
        batch_queue->first = 0;
        return true;
    }
    struct completed_access *grown =
        budget_grow_array(batch_queue->waiting, &batch_queue->room, sizeof *grown);
    if (grown)
        batch_queue->waiting = grown;
    return grown;
}

/* One that came after `old` had completed repeats or continues it. */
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

bool batches_is_held;

bool batches_add(int to, const struct completed_access *access) {
    struct batch_queue *batch_queue = &queues[to];
    uint32_t *hint = &hints[hash_slot(access->bytes.first + access->record.site.offset, HINT_BITS)];
    has_news = true;
    if (!batch_queue->is_busy) {
        batch_queue->is_busy = true;
        batch_queue->next_busy = busy_queues;
        busy_queues = batch_queue;
    }
    if ((batch_queue->first <= *hint && *hint < batch_queue->count &&
         absorb(&batch_queue->waiting[*hint], access)) ||
        (batch_queue->first < batch_queue->count &&
         absorb(&batch_queue->waiting[batch_queue->count - 1], access)))
        return true;
    if (batch_queue->count == batch_queue->room && !make_room(batch_queue))
        return false;
    *hint = (uint32_t)batch_queue->count;
    batch_queue->waiting[batch_queue->count++] = *access;
    snapshot_hold(access->record.issue_clock);
    if (batch_queue->count % (2 * (size_t)ACCESSES_PER_MESSAGE) == 0 && !batches_is_held)
        dispatch(batch_queue);
    return true;
}

bool batches_send(void) {
    for (struct batch_queue **place = &busy_queues; *place;) {
        struct batch_queue *batch_queue = *place;
        dispatch(batch_queue);
        batch_queue->is_busy = batch_queue->count || batch_queue->unread;
        if (batch_queue->is_busy)
            place = &batch_queue->next_busy;
        else
            *place = batch_queue->next_busy;
    }
    return !busy_queues;
}

void batches_send_to(int to) {
    struct batch_queue *batch_queue = &queues[to];
    while (batch_queue->first < batch_queue->count)
        send_one_message(batch_queue);
}

bool batches_has_reached(int to) {
    return !queues[to].count && !queues[to].unread;
}

bool batches_take_news(void) {
    bool had_news = has_news;
    has_news = false;
    return had_news;
}
