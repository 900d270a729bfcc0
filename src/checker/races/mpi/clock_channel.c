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

enum { TAG_CLOCK, TAG_MESSAGE_CLOCK, TAG_ACCESSES };

/* A clock is sent from its label on; arrivals are sent after their clock. */
#define LABEL_AT offsetof(struct clock_message, label)

/* A clock that the library is sending or receiving. */
struct transit {
    struct transit *next;
    MPI_Request request;
    struct clock_message message;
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
static void (*deliver_access)(const struct completed_access *access);
static struct queue *queues;
static size_t queued_of_all;
static struct order_node *messages;
static char *intake;
static struct transit *under_way;
static struct transit **last_under_way = &under_way;
static long long sent_less_received;

static size_t message_size(void) {
    return sizeof(struct clock_message) + clock_bytes();
}

static size_t sent_size(void) {
    return message_size() - LABEL_AT;
}

static size_t intake_size(void) {
    return message_size() + ACCESSES_PER_MESSAGE * sizeof(struct completed_access);
}

bool clock_channel_start(void (*deliver)(const struct completed_access *access)) {
    deliver_access = deliver;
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

static struct clock_message *message_at(size_t position, const struct order_key *like) {
    struct order_node *node = order_at(messages, position);
    return node && node->key.channel == like->channel && node->key.envelope == like->envelope
               ? (struct clock_message *)node
               : NULL;
}

static void note_message(struct queue *queue, struct clock_message *message) {
    const struct label *label = &message->label;
    const struct order_key *key = &message->node.key;
    const struct clock_message *before = message_at(order_position(messages, key) - 1, key);
    if (before) {
        clock_join(message->times, before->times);
        message->doubts =
            before->doubts + (label->is_unsure || label->sender != before->label.sender);
    }
    queued_of_all++;
    bool is_mixed = queue->count && (queue->is_mixed || queue->sender != label->sender);
    *queue =
        (struct queue){queue->count + 1, key->serial, label->sender, is_mixed || label->is_unsure};
}

/* The clock follows the label. */
static void file_message(int from, const struct label *label) {
    static uint64_t serials;
    struct clock_message *kept = room_for(label, message_size());
    if (!kept)
        return;
    memcpy((char *)kept + LABEL_AT, label, sent_size());
    kept->doubts = 0;
    kept->node.key =
        (struct order_key){label->channel, envelope_of(from, label->tag), 0, ++serials};
    if (is_a_messages(label))
        note_message(&queues[from], kept);
    order_insert(&messages, &kept->node);
}

static void file_nearby_message(int from_node_rank, const void *label) {
    file_message(host.ranks[from_node_rank], label);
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

void clock_channel_send_clock(int to, struct label label, const tick *clock) {
    struct transit *sending = room_for(&label, sizeof *sending + clock_bytes());
    if (!sending)
        return;
    sending->next = NULL;
    sending->request = MPI_REQUEST_NULL;
    sending->message.label = label;
    clock_copy(sending->message.times, clock);
    int node_rank = is_a_messages(&label) ? node_rank_of(to) : -1;
    if (to == job.rank)
        file_message(to, &sending->message.label);
    if (to == job.rank ||
        (node_rank >= 0 && node_queue_send(node_rank, &sending->message.label, sent_size()))) {
        free(sending);
        return;
    }
    library.Isend(&sending->message.label, (int)sent_size(), MPI_BYTE, to,
                  is_a_messages(&label) ? TAG_MESSAGE_CLOCK : TAG_CLOCK, comm, &sending->request);
    sent_less_received++;
    *last_under_way = sending;
    last_under_way = &sending->next;
    free_sent();
}

bool clock_channel_send_accesses(int to, const struct completed_access *accesses, size_t count,
                                 MPI_Request *request, void **memory) {
    size_t size = clock_bytes() + count * sizeof *accesses;
    char *bytes = *memory = malloc(size);
    if (!bytes)
        return false;
    memcpy(mempcpy(bytes, accesses->record.issue_clock->times, clock_bytes()), accesses,
           count * sizeof *accesses);
    library.Issend(bytes, (int)size, MPI_BYTE, to, TAG_ACCESSES, comm, request);
    sent_less_received++;
    return true;
}

static void unpack_accesses(char *bytes, size_t size) {
    struct clock_snapshot *issue_clock = snapshot_of((const void *)bytes);
    if (!issue_clock)
        coverage_gap("there was no memory to receive accesses from another host");
    for (size_t at = clock_bytes(); issue_clock && at < size;
         at += sizeof(struct completed_access)) {
        struct completed_access *access = (void *)(bytes + at);
        access->record.issue_clock = issue_clock;
        deliver_access(access);
    }
    snapshot_drop(issue_clock);
}

/* MPICH compares each message that arrives with the posted receives, oldest first. So a clock must
 * find a receive of ours that stands just before the program's, or it is compared with them all. */
bool clock_channel_expect(int from) {
    enum { FEW = 64 };
    if (host.is_whole_job || (from >= 0 && node_rank_of(from) >= 0 && !node_queue_has_overflowed()))
        return false;
    if (++expected.wanted <= FEW || expected.count + queued_of_all >= expected.wanted)
        return true;
    if (from < 0) /* A neighbour's clock has to use up our receive too, or those would pile up. */
        node_queue_close();
    struct transit *transit = calloc(1, sizeof *transit + clock_bytes());
    if (!transit ||
        library.Irecv(&transit->message.label, (int)sent_size(), MPI_BYTE, MPI_ANY_SOURCE,
                      TAG_MESSAGE_CLOCK, comm, &transit->request) != MPI_SUCCESS) {
        free(transit);
        return true;
    }
    *(expected.first ? &expected.last->next : &expected.first) = transit;
    expected.last = transit;
    expected.count++;
    return true;
}

void clock_channel_expect_less(void) {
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
        node_queue_collect(file_nearby_message, sent_size());
        file_message(status.MPI_SOURCE, &expected.first->message.label);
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
        node_queue_collect(file_nearby_message, sent_size());
        while (expected.first)
            collect_expected();
    }
    if (status.MPI_TAG != TAG_ACCESSES) {
        file_message(status.MPI_SOURCE, (const void *)(intake + LABEL_AT));
    } else {
        library.Get_count(&status, MPI_BYTE, &size);
        unpack_accesses(intake + LABEL_AT, (size_t)size);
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

bool clock_channel_collect(void) {
    bool has_any = false;
    while (collect_one())
        has_any = true;
    return has_any;
}

bool clock_channel_collect_from(int from) {
    node_queue_collect(file_nearby_message, sent_size());
    collect_expected();
    return node_rank_of(from) >= 0 && !node_queue_has_overflowed();
}

struct clock_message *clock_channel_message(int from, const struct label *label, size_t index) {
    if (!messages)
        return NULL;
    const struct order_key first = {label->channel, envelope_of(from, label->tag), 0, 0};
    return message_at(order_position(messages, &first) + index, &first);
}

struct clock_message *clock_channel_later_message(const struct clock_message *message,
                                                  size_t places) {
    struct order_key key = message->node.key;
    size_t position = order_position(messages, &key);
    key.serial = UINT64_MAX;
    size_t behind = order_position(messages, &key) - position - 1;
    return message_at(position + smaller(places, behind), &key);
}

/* None is if one thread sent all the clocks here, and another after this one: its message was on
 * its way by then. That spares a probe, for which the library walks all unreceived messages. */
void clock_channel_collect_overtakers(int from, const struct clock_message *message) {
    const struct queue *queue = &queues[from];
    while ((queue->is_mixed || queue->latest == message->node.key.serial) && collect_one())
        continue;
}

void clock_channel_discard(int from, struct clock_message *message) {
    queues[from].count -= is_a_messages(&message->label);
    queued_of_all -= is_a_messages(&message->label);
    order_remove(&messages, &message->node);
    free(message);
}

uint64_t clock_channel_wait(struct patience *patience) {
    if (receive_one())
        return 0;
    thread_states_unlock();
    spin_or_yield(&patience->spins);
    thread_states_lock();
    if (patience->spins < SPINS_BEFORE_YIELD)
        return 0;
    if (!patience->since_ns)
        patience->since_ns = now_ns();
    return now_ns() - patience->since_ns;
}

bool clock_channel_stop(void) {
    for (long long unread = 1; unread != 0;) {
        clock_channel_collect();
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
