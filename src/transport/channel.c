#include "transport/channel.h"

#include "mpi/job.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A letter that has rung may still be behind other messages, or need its sender to move. */
enum { LOOKS_AFTER_BELL = 64 };
/* One from another host rings no bell, but is likely soon after we have written there. */
enum { ROUNDS_AFTER_WRITING = 4 };

_Static_assert(sizeof(MPI_Request) <= sizeof(uintptr_t), "a parcel holds its request");

struct node_area channel_area = {.rank_size = sizeof(_Atomic uint64_t)};
_Atomic uint64_t messages_from_host;

static void (*read_message)(const struct control_message *message);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct pending_send *under_way;
static struct pending_send **last_under_way = &under_way;
static long long sent_less_received;
static int attentive_rounds;

void channel_start(void (*read)(const struct control_message *message)) {
    read_message = read;
}

static void free_delivered(bool waits) {
    for (int done = true; under_way;) {
        MPI_Request *request = (MPI_Request *)(void *)&under_way->request;
        if (waits)
            library.Wait(request, MPI_STATUS_IGNORE);
        else
            library.Test(request, &done, MPI_STATUS_IGNORE);
        if (!done)
            return;
        struct pending_send *delivered = under_way;
        under_way = delivered->next;
        free(delivered);
    }
    last_under_way = &under_way;
}

static void send_outbox(void) {
    for (*last_under_way = outbox_take(); *last_under_way;
         last_under_way = &(*last_under_way)->next) {
        struct pending_send *send = *last_under_way;
        MPI_Request request = MPI_REQUEST_NULL;
        if (!own_call_succeeded(library.Isend(&send->message, sizeof send->message, MPI_BYTE,
                                              send->to, TAG_MESSAGE, job.everyone, &request)))
            request = MPI_REQUEST_NULL;
        memcpy(&send->request, &request, sizeof(MPI_Request));
        sent_less_received++;
        int node_rank = node_rank_of(send->to);
        if (node_rank >= 0)
            ++*(_Atomic uint64_t *)node_area_of_rank(&channel_area, node_rank);
        else
            attentive_rounds = ROUNDS_AFTER_WRITING;
    }
    free_delivered(false);
}

/* A thread that finds another at work leaves its letters to that one, which looks again. */
void channel_send_all(void) {
    atomic_thread_fence(memory_order_seq_cst);
    while (outbox && pthread_mutex_trylock(&mutex) == 0) {
        send_outbox();
        pthread_mutex_unlock(&mutex);
        atomic_thread_fence(memory_order_seq_cst);
    }
}

static bool receive_one(void) {
    int found = 0;
    MPI_Status status;
    struct control_message message;
    if (!own_call_succeeded(
            library.Iprobe(MPI_ANY_SOURCE, TAG_MESSAGE, job.everyone, &found, &status)) ||
        !found ||
        !own_call_succeeded(library.Recv(&message, sizeof message, MPI_BYTE, status.MPI_SOURCE,
                                         TAG_MESSAGE, job.everyone, MPI_STATUS_IGNORE)))
        return false;
    sent_less_received--;
    if (node_rank_of(status.MPI_SOURCE) >= 0)
        messages_from_host++;
    read_message(&message);
    return true;
}

void channel_collect_all(int looks) {
    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    if (looks && attentive_rounds) {
        attentive_rounds--;
        looks = looks > PROBES_TO_BE_SURE ? looks : PROBES_TO_BE_SURE;
    }
    for (int vain = 0; vain < (*own_doorbell() > messages_from_host ? LOOKS_AFTER_BELL : looks);)
        vain += !receive_one();
    pthread_mutex_unlock(&mutex);
    channel_send_all();
}

void channel_settle(void) {
    channel_send_all();
    for (long long unread = 1; unread != 0;) {
        channel_collect_all(2);
        if (!own_call_succeeded(library.Allreduce(&sent_less_received, &unread, 1, MPI_LONG_LONG,
                                                  MPI_SUM, job.everyone)))
            return;
    }
    free_delivered(true);
}
