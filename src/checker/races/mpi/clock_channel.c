#include "checker/races/mpi/clock_channel.h"

#include "checker/races/core/thread_state.h"
#include "checker/races/mpi/node_queue.h"
#include "mpi/job.h"
#include "os/clock.h"
#include "report/coverage.h"
#include "transport/host.h"
#include "util/arithmetic.h"
#include "util/spin.h"

#include <stdlib.h>

enum { TAG_CLOCK, TAG_MESSAGE_CLOCK, TAG_ARRIVALS };

/* A clock is sent from its label on; arrivals are sent after their clock. */
#define LABEL_AT offsetof(struct clock_letter, label)

/* A clock that the library is sending or receiving. */
struct transit {
    struct transit *next;
    MPI_Request request;
    struct clock_letter letter;
};

/* Of the clocks that go with one rank's messages, since none was waiting. */
struct queue {
    size_t count;
    uint64_t latest; /* its serial number */
    uint32_t sender;
    bool is_mixed; /* some are unsure, or they are from several strands */
};

/* Our own receives for the clocks of messages, from any rank, oldest first. */
static struct {
    struct transit *first;
    struct transit *last;
    size_t count;
    size_t wanted; /* how many of the program's receives may get their clock as a message */
} expected;

static MPI_Comm comm;
static void (*deliver_arrival)(const struct arrival *arrival);
static struct queue *queues;
static size_t queued_of_all;
static struct order_node *letters;
static char *intake;
static struct transit *under_way;
static struct transit **last_under_way = &under_way;
static long long sent_less_received;

static size_t letter_size(void) {
    return sizeof(struct clock_letter) + clock_bytes();
}

static size_t sent_size(void) {
    return letter_size() - LABEL_AT;
}

static size_t intake_size(void) {
    return letter_size() + ARRIVALS_PER_LETTER * sizeof(struct arrival);
}

bool courier_start(void (*deliver)(const struct arrival *arrival)) {
    deliver_arrival = deliver;
    queues = calloc((size_t)job.size, sizeof *queues);
    intake = malloc(intake_size());
    return !highest_of_all(!queues || !intake, job.everyone) &&
           library.Comm_dup(job.everyone, &comm) == MPI_SUCCESS;
}

static bool is_a_messages(const struct label *label) {
    return label->tag >= 0;
}

/* Without memory, a message's reader waits in vain for a while, and then assumes order. A window's
 * would wait for good, so that ends the job. Not calloc, which bypasses glibc's thread cache. */
static void *room_for(const struct label *label, size_t size) {
    void *room = malloc(size);
    if (!room && !is_a_messages(label))
        job_out_of_memory();
    return room;
}

static struct clock_letter *letter_at(size_t position, const struct order_key *like) {
    struct order_node *node = order_at(letters, position);
    return node && node->key.channel == like->channel && node->key.envelope == like->envelope
               ? (struct clock_letter *)node
               : NULL;
}

static void note_message(struct queue *queue, struct clock_letter *letter) {
    const struct label *label = &letter->label;
    const struct order_key *key = &letter->node.key;
    const struct clock_letter *before = letter_at(order_position(letters, key) - 1, key);
    if (before) {
        clock_join(letter->times, before->times);
        letter->doubts =
            before->doubts + (label->is_unsure || label->sender != before->label.sender);
    }
    queued_of_all++;
    bool is_mixed = queue->count && (queue->is_mixed || queue->sender != label->sender);
    *queue =
        (struct queue){queue->count + 1, key->serial, label->sender, is_mixed || label->is_unsure};
}

/* The clock follows the label. */
static void file_letter(int from, const struct label *label) {
    static uint64_t serials;
    struct clock_letter *kept = room_for(label, letter_size());
    if (!kept)
        return;
    memcpy((char *)kept + LABEL_AT, label, sent_size());
    kept->doubts = 0;
    kept->node.key =
        (struct order_key){label->channel, envelope_of(from, label->tag), 0, ++serials};
    if (is_a_messages(label))
        note_message(&queues[from], kept);
    order_insert(&letters, &kept->node);
}

static void file_nearby_letter(int from_seat, const void *label) {
    file_letter(host.ranks[from_seat], label);
}

static void free_sent(void) {
    for (int is_done = true; under_way;) {
        if (library.Test(&under_way->request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
            !is_done)
            return;
        struct transit *sent = under_way;
        under_way = sent->next;
        free(sent);
    }
    last_under_way = &under_way;
}

void courier_send_clock(int to, struct label label, const tick *clock) {
    struct transit *sending = room_for(&label, sizeof *sending + clock_bytes());
    if (!sending)
        return;
    sending->next = NULL;
    sending->request = MPI_REQUEST_NULL;
    sending->letter.label = label;
    clock_copy(sending->letter.times, clock);
    int seat = is_a_messages(&label) ? host_seat_of(to) : -1;
    if (to == job.rank)
        file_letter(to, &sending->letter.label);
    if (to == job.rank || (seat >= 0 && mailbox_send(seat, &sending->letter.label, sent_size()))) {
        free(sending);
        return;
    }
    library.Isend(&sending->letter.label, (int)sent_size(), MPI_BYTE, to,
                  is_a_messages(&label) ? TAG_MESSAGE_CLOCK : TAG_CLOCK, comm, &sending->request);
    sent_less_received++;
    *last_under_way = sending;
    last_under_way = &sending->next;
    free_sent();
}

bool courier_send_arrivals(int to, const struct arrival *arrivals, size_t count,
                           MPI_Request *request, void **memory) {
    size_t size = clock_bytes() + count * sizeof *arrivals;
    char *bytes = *memory = malloc(size);
    if (!bytes)
        return false;
    memcpy(mempcpy(bytes, arrivals->deed.knew->times, clock_bytes()), arrivals,
           count * sizeof *arrivals);
    library.Issend(bytes, (int)size, MPI_BYTE, to, TAG_ARRIVALS, comm, request);
    sent_less_received++;
    return true;
}

static void unpack_arrivals(char *bytes, size_t size) {
    struct knowledge *knew = knowledge_of((const void *)bytes);
    if (!knew)
        coverage_gap("there was no memory to receive accesses from another host");
    for (size_t at = clock_bytes(); knew && at < size; at += sizeof(struct arrival)) {
        struct arrival *arrival = (void *)(bytes + at);
        arrival->deed.knew = knew;
        deliver_arrival(arrival);
    }
    knowledge_drop(knew);
}

/* MPICH compares each message that arrives with the posted receives, oldest first. So a clock must
 * find a receive of ours that stands just before the program's, or it is compared with them all. */
bool courier_expect(int from) {
    enum { FEW = 64 };
    if (host.is_whole_job || (from >= 0 && host_seat_of(from) >= 0 && !mailbox_has_overflowed()))
        return false;
    if (++expected.wanted <= FEW || expected.count + queued_of_all >= expected.wanted)
        return true;
    if (from < 0) /* A neighbour's clock has to use up our receive too, or those would pile up. */
        mailbox_close();
    struct transit *transit = calloc(1, sizeof *transit + clock_bytes());
    if (!transit ||
        library.Irecv(&transit->letter.label, (int)sent_size(), MPI_BYTE, MPI_ANY_SOURCE,
                      TAG_MESSAGE_CLOCK, comm, &transit->request) != MPI_SUCCESS) {
        free(transit);
        return true;
    }
    *(expected.first ? &expected.last->next : &expected.first) = transit;
    expected.last = transit;
    expected.count++;
    return true;
}

void courier_expect_less(void) {
    expected.wanted--;
}

static void drop_expected(void) {
    struct transit *first = expected.first;
    expected.first = first->next;
    expected.count--;
    free(first);
}

/* A neighbour's clocks in the mailbox are older than any that it has sent as messages. */
static void collect_expected(void) {
    for (; expected.first; drop_expected()) {
        int is_done = false;
        MPI_Status status;
        if (library.Test(&expected.first->request, &is_done, &status) != MPI_SUCCESS)
            continue;
        if (!is_done)
            return;
        sent_less_received--;
        mailbox_collect(file_nearby_letter, sent_size());
        file_letter(status.MPI_SOURCE, &expected.first->letter.label);
    }
}

static bool receive_one(void) {
    int found = 0;
    int size = 0;
    MPI_Status status;
    library.Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &status);
    if (!found)
        return false;
    if (library.Recv(intake + LABEL_AT, (int)(intake_size() - LABEL_AT), MPI_BYTE,
                     status.MPI_SOURCE, status.MPI_TAG, comm, &status) != MPI_SUCCESS)
        return false;
    sent_less_received--;
    if (status.MPI_TAG == TAG_MESSAGE_CLOCK) { /* Any that came in another way are older. */
        mailbox_collect(file_nearby_letter, sent_size());
        while (expected.first)
            collect_expected();
    }
    if (status.MPI_TAG != TAG_ARRIVALS) {
        file_letter(status.MPI_SOURCE, (const void *)(intake + LABEL_AT));
    } else {
        library.Get_count(&status, MPI_BYTE, &size);
        unpack_arrivals(intake + LABEL_AT, (size_t)size);
    }
    return true;
}

/* A probe that finds nothing may still have brought something in for the next. */
static bool collect_one(void) {
    for (int vain = 0; vain < 2; vain++)
        if (receive_one())
            return true;
    return false;
}

bool courier_collect(void) {
    bool has_any = false;
    while (collect_one())
        has_any = true;
    return has_any;
}

bool courier_collect_from(int from) {
    mailbox_collect(file_nearby_letter, sent_size());
    collect_expected();
    return host_seat_of(from) >= 0 && !mailbox_has_overflowed();
}

struct clock_letter *courier_letter(int from, const struct label *label, size_t index) {
    if (!letters)
        return NULL;
    const struct order_key first = {label->channel, envelope_of(from, label->tag), 0, 0};
    return letter_at(order_position(letters, &first) + index, &first);
}

struct clock_letter *courier_later_letter(const struct clock_letter *letter, size_t places) {
    struct order_key key = letter->node.key;
    size_t position = order_position(letters, &key);
    key.serial = UINT64_MAX;
    size_t behind = order_position(letters, &key) - position - 1;
    return letter_at(position + smaller(places, behind), &key);
}

/* None is if one thread sent all the clocks here, and another after this one: its message was on
 * its way by then. That spares a probe, for which the library walks all unreceived messages. */
void courier_collect_overtakers(int from, const struct clock_letter *letter) {
    const struct queue *queue = &queues[from];
    while ((queue->is_mixed || queue->latest == letter->node.key.serial) && collect_one())
        continue;
}

void courier_discard(int from, struct clock_letter *letter) {
    queues[from].count -= is_a_messages(&letter->label);
    queued_of_all -= is_a_messages(&letter->label);
    order_remove(&letters, &letter->node);
    free(letter);
}

uint64_t courier_wait(struct patience *patience) {
    if (receive_one())
        return 0;
    strands_unlock();
    spin_or_yield(&patience->spins);
    strands_lock();
    if (patience->spins < SPINS_BEFORE_YIELD)
        return 0;
    if (!patience->since_ns)
        patience->since_ns = now_ns();
    return now_ns() - patience->since_ns;
}

bool courier_stop(void) {
    for (long long unread = 1; unread != 0;) {
        courier_collect();
        collect_expected();
        if (library.Allreduce(&sent_less_received, &unread, 1, MPI_LONG_LONG, MPI_SUM,
                              job.everyone) != MPI_SUCCESS)
            return false;
    }
    while (under_way)
        free_sent();
    for (; expected.first; drop_expected()) {
        library.Cancel(&expected.first->request);
        library.Wait(&expected.first->request, MPI_STATUS_IGNORE);
    }
    library.Comm_free(&comm);
    return true;
}
