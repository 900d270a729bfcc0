/* What one rank tells another: a payload, and a kind that says which function receives it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `from` is a rank of MPI_COMM_WORLD. The payload is aligned to 8, and lasts only for the call. */
typedef void message_receiver(int from, void *payload, size_t size);

/* Returns the new kind, which is not 0. All ranks must add their kinds in the same order. */
int message_add_kind(message_receiver *receiver);

/* The payload follows. */
struct message_header {
    _Alignas(8) int32_t from;
    uint16_t kind;
    uint16_t size; /* of the payload */
};

/* Calls the receiver of its kind. */
void message_deliver(struct message_header *header);
