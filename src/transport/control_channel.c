#include "transport/control_channel.h"

#include "mpi/job.h"
#include "report/coverage.h"
#include "report/symbols/stack_table.h"
#include "transport/channel.h"
#include "transport/host.h"
#include "transport/stack_transfer.h"

#include <pthread.h>
#include <string.h>
#include <utlist.h>

/* A message that has rung may still be behind others, or need its sender to make progress. */
enum { PROBES_AFTER_DOORBELL = 64 };
/* One from another host rings no doorbell, but is likely soon after we have sent one there. */
enum { ROUNDS_AFTER_SENDING = 4 };

struct node_area doorbell_area = {.rank_size = sizeof(_Atomic uint64_t)};
_Atomic uint64_t received_from_host;
_Atomic(struct message *) control_outbox;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct channel channel;
static int attentive_rounds;

void control_channel_start(void) {
    static struct message_header intake[1 + LARGEST_SHARED_STACK / sizeof(struct message_header)];
    channel = (struct channel){job.everyone, TAG_MESSAGE, intake,
                               .largest_payload = LARGEST_SHARED_STACK};
    stack_transfer_start();
}

void control_channel_enqueue(int to, int kind, const void *payload, size_t size, uint32_t stack) {
    struct message *message = message_new(to, kind, size);
    if (!message) {
        coverage_gap("there was no memory to tell another rank of an epoch");
        return;
    }
    memcpy(message->payload, payload, size);
    message->stack = stack;
    message->next = control_outbox;
    while (!atomic_compare_exchange_weak(&control_outbox, &message->next, message))
        continue;
}

static NOINLINE void send_outbox(void) {
    struct message *oldest_first = NULL;
    struct message *message = NULL;
    struct message *next = NULL;
    LL_FOREACH_SAFE(atomic_exchange(&control_outbox, NULL), message, next)
    LL_PREPEND(oldest_first, message);
    LL_FOREACH_SAFE(oldest_first, message, next) {
        int node_rank = node_rank_of(message->to);
        stack_transfer(&channel, message->to, message->stack);
        channel_send(&channel, message);
        if (node_rank < 0)
            attentive_rounds = ROUNDS_AFTER_SENDING;
        else if (node_rank != host.own_node_rank)
            ++*(_Atomic uint64_t *)node_area_of_rank(&doorbell_area, node_rank);
    }
}

/* A thread that finds another at work leaves its messages to that one, which looks again. */
void control_channel_send_slowly(void) {
    atomic_thread_fence(memory_order_seq_cst);
    while (control_outbox && pthread_mutex_trylock(&mutex) == 0) {
        send_outbox();
        pthread_mutex_unlock(&mutex);
        atomic_thread_fence(memory_order_seq_cst);
    }
}

void control_channel_receive_slowly(int probes) {
    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    if (probes && attentive_rounds) {
        attentive_rounds--;
        probes = probes > PROBES_TO_BE_SURE ? probes : PROBES_TO_BE_SURE;
    }
    for (int vain = 0; vain < (doorbell_has_rung() ? PROBES_AFTER_DOORBELL : probes);) {
        int from = channel_receive(&channel);
        if (from < 0)
            vain++;
        else if (node_rank_of(from) >= 0)
            received_from_host++;
    }
    pthread_mutex_unlock(&mutex);
    control_channel_send_slowly();
}

static void receive_all(void) {
    control_channel_receive_slowly(2);
}

void control_channel_settle(void) {
    control_channel_send();
    channel_settle(&channel, receive_all);
}
