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

_Atomic uint64_t letters_from_host;

static void (*read_letter)(const struct letter *letter);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct parcel *under_way;
static struct parcel **last_under_way = &under_way;
static long long sent_less_received;
static int attentive_rounds;

void mail_start(void (*read)(const struct letter *letter)) {
    read_letter = read;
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
        struct parcel *delivered = under_way;
        under_way = delivered->next;
        free(delivered);
    }
    last_under_way = &under_way;
}

static void send_outbox(void) {
    for (*last_under_way = outbox_take(); *last_under_way;
         last_under_way = &(*last_under_way)->next) {
        struct parcel *parcel = *last_under_way;
        MPI_Request request = MPI_REQUEST_NULL;
        if (!own_call_succeeded(library.Isend(&parcel->letter, sizeof parcel->letter, MPI_BYTE,
                                              parcel->to, TAG_LETTER, job.everyone, &request)))
            request = MPI_REQUEST_NULL;
        memcpy(&parcel->request, &request, sizeof(MPI_Request));
        sent_less_received++;
        int seat = host_seat_of(parcel->to);
        if (seat >= 0)
            board->seats[seat].doorbell++;
        else
            attentive_rounds = ROUNDS_AFTER_WRITING;
    }
    free_delivered(false);
}

/* A thread that finds another at work leaves its letters to that one, which looks again. */
void mail_send_all(void) {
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
    struct letter letter;
    if (!own_call_succeeded(
            library.Iprobe(MPI_ANY_SOURCE, TAG_LETTER, job.everyone, &found, &status)) ||
        !found ||
        !own_call_succeeded(library.Recv(&letter, sizeof letter, MPI_BYTE, status.MPI_SOURCE,
                                         TAG_LETTER, job.everyone, MPI_STATUS_IGNORE)))
        return false;
    sent_less_received--;
    if (host_seat_of(status.MPI_SOURCE) >= 0)
        letters_from_host++;
    read_letter(&letter);
    return true;
}

void mail_collect_all(int looks) {
    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    if (looks && attentive_rounds) {
        attentive_rounds--;
        looks = looks > LOOKS_TO_BE_SURE ? looks : LOOKS_TO_BE_SURE;
    }
    for (int vain = 0;
         vain < (own_seat()->doorbell > letters_from_host ? LOOKS_AFTER_BELL : looks);)
        vain += !receive_one();
    pthread_mutex_unlock(&mutex);
    mail_send_all();
}

void mail_settle(void) {
    mail_send_all();
    for (long long unread = 1; unread != 0;) {
        mail_collect_all(2);
        if (!own_call_succeeded(library.Allreduce(&sent_less_received, &unread, 1, MPI_LONG_LONG,
                                                  MPI_SUM, job.everyone)))
            return;
    }
    free_delivered(true);
}
