#include "peers/races/courier.h"

#include "base/clock.h"
#include "base/spin.h"
#include "model/job.h"
#include "model/races/strand.h"

#include <stdlib.h>

enum { TAG_CLOCK, TAG_ARRIVALS };

/* A clock is sent from its label on; arrivals are sent after their clock. */
#define LABEL_AT offsetof(struct clock_letter, label)

struct sending {
    struct sending *next;
    MPI_Request request;
    struct clock_letter letter;
};

struct queue {
    struct clock_letter *first;
    struct clock_letter *last;
    uint16_t lane; /* of the latest message's clock, or 0 */
    bool is_mixed;
};

static MPI_Comm comm;
static void (*deliver_arrival)(const struct arrival *arrival);
static struct queue *queues;
static char *intake;
static struct sending *under_way;
static struct sending **last_under_way = &under_way;
static long long sent_less_received;

static size_t letter_size(void) {
    return sizeof(struct clock_letter) + clock_bytes();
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
 * would wait for good, so that ends the job. */
static void *room_for(const struct label *label, size_t size) {
    void *room = calloc(1, size);
    if (!room && !is_a_messages(label))
        job_out_of_memory();
    return room;
}

static void note_sender(struct queue *queue, const struct label *label) {
    if (!queue->first)
        *queue = (struct queue){0};
    if (!is_a_messages(label))
        return;
    queue->is_mixed |= label->is_unsure || (queue->lane && queue->lane != label->lane);
    queue->lane = label->lane;
}

static void file_letter(int from, const struct clock_letter *letter) {
    struct clock_letter *kept = room_for(&letter->label, letter_size());
    if (!kept)
        return;
    memcpy(kept, letter, letter_size());
    kept->next = NULL;
    struct queue *queue = &queues[from];
    note_sender(queue, &kept->label);
    *(queue->first ? &queue->last->next : &queue->first) = kept;
    queue->last = kept;
}

static void free_sent(void) {
    for (int is_done = true; under_way;) {
        library.Test(&under_way->request, &is_done, MPI_STATUS_IGNORE);
        if (!is_done)
            return;
        struct sending *sent = under_way;
        under_way = sent->next;
        free(sent);
    }
    last_under_way = &under_way;
}

void courier_send_clock(int to, struct label label, const tick *clock) {
    struct sending *sending = room_for(&label, sizeof *sending + clock_bytes());
    if (!sending)
        return;
    sending->letter.label = label;
    clock_copy(sending->letter.times, clock);
    if (to == job.rank) {
        file_letter(to, &sending->letter);
        free(sending);
        return;
    }
    library.Isend(&sending->letter.label, (int)(letter_size() - LABEL_AT), MPI_BYTE, to, TAG_CLOCK,
                  comm, &sending->request);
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
    for (size_t at = clock_bytes(); knew && at < size; at += sizeof(struct arrival)) {
        struct arrival *arrival = (void *)(bytes + at);
        arrival->deed.knew = knew;
        deliver_arrival(arrival);
    }
    knowledge_drop(knew);
}

static bool receive_one(void) {
    int found = 0;
    int size = 0;
    MPI_Status status;
    library.Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &status);
    if (!found)
        return false;
    library.Recv(intake + LABEL_AT, (int)(intake_size() - LABEL_AT), MPI_BYTE, status.MPI_SOURCE,
                 status.MPI_TAG, comm, &status);
    sent_less_received--;
    if (status.MPI_TAG == TAG_CLOCK) {
        file_letter(status.MPI_SOURCE, (const void *)intake);
    } else {
        library.Get_count(&status, MPI_BYTE, &size);
        unpack_arrivals(intake + LABEL_AT, (size_t)size);
    }
    return true;
}

/* A probe that finds nothing may still have brought something in for the next. */
bool courier_collect_one(void) {
    for (int vain = 0; vain < 2; vain++)
        if (receive_one())
            return true;
    return false;
}

bool courier_collect(void) {
    bool has_any = false;
    while (courier_collect_one())
        has_any = true;
    return has_any;
}

struct clock_letter *courier_letters(int from) {
    return queues[from].first;
}

bool courier_letters_are_mixed(int from) {
    return queues[from].is_mixed;
}

void courier_discard(int from, struct clock_letter *letter) {
    struct queue *queue = &queues[from];
    struct clock_letter *before = NULL;
    for (struct clock_letter *each = queue->first; each != letter; each = each->next)
        before = each;
    *(before ? &before->next : &queue->first) = letter->next;
    if (queue->last == letter)
        queue->last = before;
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

void courier_stop(void) {
    for (long long unread = 1; unread != 0;) {
        courier_collect();
        library.Allreduce(&sent_less_received, &unread, 1, MPI_LONG_LONG, MPI_SUM, job.everyone);
    }
    while (under_way)
        free_sent();
    library.Comm_free(&comm);
}
