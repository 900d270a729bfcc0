/* The channel on job.everyone that the checks of the default level share. Any thread may use it,
 * and nobody waits for its messages. Receivers run one at a time, under the channel's mutex. */
#pragma once

#include "transport/message.h"
#include "transport/node_area.h"
#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { LARGEST_CONTROL_PAYLOAD = 248 };

/* Each rank's part counts the messages that were sent to it from this host, to spare it probes. */
INTERNAL struct node_area doorbell_area;
INTERNAL _Atomic uint64_t received_from_host;
INTERNAL _Atomic(struct message *) control_outbox; /* newest first */

void control_channel_start(void);

/* Calls no MPI and takes no lock, so the caller may hold one. It calls control_channel_send after
 * leaving that, unless it is a receiver. `to` is a rank of MPI_COMM_WORLD, and `stack` the id of a
 * stack that the payload names, or 0. */
void control_channel_enqueue(int to, int kind, const void *payload, size_t size, uint32_t stack);

/* Sending and receiving are for a thread that holds no lock of ours. */

void control_channel_send_slowly(void);

INLINE void control_channel_send(void) {
    if (UNLIKELY(load_relaxed(control_outbox)))
        control_channel_send_slowly();
}

INLINE bool doorbell_has_rung(void) {
    return load_relaxed(*(_Atomic uint64_t *)doorbell_area.of_own_rank) >
           load_relaxed(received_from_host);
}

void control_channel_receive_slowly(int probes);

/* `probes` is how often to ask the library in vain, for messages from other hosts. */
INLINE void control_channel_receive(int probes) {
    if (UNLIKELY(probes || doorbell_has_rung()))
        control_channel_receive_slowly(probes);
}

/* Collective over job.everyone. Returns once every message has been read, or a rank has failed. */
void control_channel_settle(void);
