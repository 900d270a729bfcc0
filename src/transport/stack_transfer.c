#include "transport/stack_transfer.h"

#include "mpi/job.h"
#include "report/symbols/stack_table.h"
#include "transport/host.h"
#include "util/uthash_config.h"

#include <limits.h>
#include <stdlib.h>

struct sent_stack {
    uint32_t id;
    UT_hash_handle hh;
    unsigned char ranks[]; /* a bit for each that has it */
};

static int stack_kind;

static void receive_stack(int from, void *payload, size_t size) {
    (void)from, (void)size;
    stack_table_add(payload);
}

void stack_transfer_start(void) {
    stack_kind = message_add_kind(receive_stack);
}

static struct sent_stack *record_of(struct channel *channel, uint32_t id) {
    struct sent_stack *sent = NULL;
    HASH_FIND(hh, channel->sent_stacks, &id, sizeof id, sent);
    if (sent || !(sent = calloc(1, sizeof *sent + (size_t)job.size / CHAR_BIT + 1)))
        return sent;
    sent->id = id;
    HASH_ADD(hh, channel->sent_stacks, id, sizeof id, sent);
    if (HASH_WAS_ADDED(sent))
        return sent;
    free(sent);
    return NULL;
}

void stack_transfer(struct channel *channel, int to, uint32_t id) {
    struct sent_stack *sent = id && node_rank_of(to) < 0 ? record_of(channel, id) : NULL;
    const unsigned bit = 1U << to % CHAR_BIT;
    if (!sent || sent->ranks[to / CHAR_BIT] & bit)
        return;
    sent->ranks[to / CHAR_BIT] |= (unsigned char)bit;
    const struct shared_stack *stack = stack_table_find(id);
    struct message *message = stack ? message_new(to, stack_kind, stack->size) : NULL;
    if (!message)
        return;
    memcpy(message->payload, stack, stack->size);
    channel_send(channel, message);
}
