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

struct dock {
    struct arrival *waiting;
    size_t first; /* those before it have been sent */
    size_t count;
    size_t room;
    struct shipment *unread;
    struct shipment *last_unread;
    int unread_count;
    bool is_busy;
    struct dock *next_busy;
};

struct dock *busy_docks;

static struct dock *docks;
static bool has_news;
static uint32_t hints[1 << HINT_BITS]; /* where an address may be waiting already */

bool freight_start(void) {
    docks = calloc((size_t)job.size, sizeof *docks);
    return docks;
}

static void note_receipts(struct dock *dock) {
    for (struct shipment **place = &dock->unread; *place;) {
        struct shipment *shipment = *place;
        int is_read = false;
        library.Test(&shipment->request, &is_read, MPI_STATUS_IGNORE);
        if (!is_read)
            return;
        *place = shipment->next;
        dock->unread_count--;
        free(shipment->memory);
        free(shipment);
    }
}

static void send_one_letter(struct dock *dock) {
    const struct arrival *first = &dock->waiting[dock->first];
    size_t count = 1;
    while (count < ARRIVALS_PER_LETTER && dock->first + count < dock->count &&
           first[count].deed.knew == first->deed.knew)
        count++;
    struct shipment *shipment = calloc(1, sizeof *shipment);
    if (shipment && courier_send_arrivals((int)(dock - docks), first, count, &shipment->request,
                                          &shipment->memory)) {
        *(dock->unread ? &dock->last_unread->next : &dock->unread) = shipment;
        dock->last_unread = shipment;
        dock->unread_count++;
    } else {
        free(shipment);
        coverage_gap("there was no memory to send accesses to another host");
    }
    for (size_t i = 0; i < count; i++)
        knowledge_drop(first[i].deed.knew);
    dock->first += count;
}

static void dispatch(struct dock *dock) {
    note_receipts(dock);
    while (dock->first < dock->count && dock->unread_count < MOST_UNREAD)
        send_one_letter(dock);
    if (dock->first < dock->count)
        return;
    dock->first = dock->count = 0;
    if (dock->room > SMALL_ARRAY) {
        budget_free_array(dock->waiting, dock->room, sizeof *dock->waiting);
        dock->waiting = NULL;
        dock->room = 0;
    }
}

static bool make_room(struct dock *dock) {
    if (dock->first >= dock->room / 2 && dock->first > 0) {
        dock->count -= dock->first;
        memmove(dock->waiting, dock->waiting + dock->first, dock->count * sizeof *dock->waiting);
        dock->first = 0;
        return true;
    }
    struct arrival *grown = budget_grow_array(dock->waiting, &dock->room, sizeof *grown);
    if (grown)
        dock->waiting = grown;
    return grown;
}

/* One that came after `old` had completed repeats or continues it. */
static bool absorb(struct arrival *old, const struct arrival *new) {
    bool repeats = old->bytes.first == new->bytes.first && old->bytes.end == new->bytes.end;
    bool continues = old->bytes.end == new->bytes.first && old->deed.time == new->deed.time;
    if (!(repeats || continues) || !old->is_latest || !new->is_latest ||
        old->deed.knew != new->deed.knew || old->deed.exposure != new->deed.exposure ||
        !have_one_site(&old->deed, &new->deed) || !have_one_nature(&old->deed, &new->deed))
        return false;
    old->bytes.end = new->bytes.end;
    old->deed.time = new->deed.time;
    return true;
}

bool freight_is_held;

bool freight_add(int to, const struct arrival *arrival) {
    struct dock *dock = &docks[to];
    uint32_t *hint = &hints[hash_slot(arrival->bytes.first + arrival->deed.site.offset, HINT_BITS)];
    has_news = true;
    if (!dock->is_busy) {
        dock->is_busy = true;
        dock->next_busy = busy_docks;
        busy_docks = dock;
    }
    if ((dock->first <= *hint && *hint < dock->count && absorb(&dock->waiting[*hint], arrival)) ||
        (dock->first < dock->count && absorb(&dock->waiting[dock->count - 1], arrival)))
        return true;
    if (dock->count == dock->room && !make_room(dock))
        return false;
    *hint = (uint32_t)dock->count;
    dock->waiting[dock->count++] = *arrival;
    knowledge_hold(arrival->deed.knew);
    if (dock->count % (2 * (size_t)ARRIVALS_PER_LETTER) == 0 && !freight_is_held)
        dispatch(dock);
    return true;
}

bool freight_send(void) {
    for (struct dock **place = &busy_docks; *place;) {
        struct dock *dock = *place;
        dispatch(dock);
        dock->is_busy = dock->count || dock->unread;
        if (dock->is_busy)
            place = &dock->next_busy;
        else
            *place = dock->next_busy;
    }
    return !busy_docks;
}

void freight_send_to(int to) {
    struct dock *dock = &docks[to];
    while (dock->first < dock->count)
        send_one_letter(dock);
}

bool freight_has_reached(int to) {
    return !docks[to].count && !docks[to].unread;
}

bool freight_take_news(void) {
    bool had_news = has_news;
    has_news = false;
    return had_news;
}
