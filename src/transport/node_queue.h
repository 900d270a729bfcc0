/* Carries a channel's piggyback messages between the ranks of a host, through shared memory. Given
 * to the library, each would make some libraries search all the program's posted receives. */
#pragma once

#include "transport/message.h"
#include "transport/node_area.h"
#include "util/compiler.h"

#include <stdbool.h>

INTERNAL struct node_area node_queue_area;

/* The payload's size is a multiple of 8. False once that rank's queue has been full or closed, so
 * that the messages in it are older than all that are sent in another way. */
bool node_queue_send(int node_rank, const struct message_header *message);

/* Delivers those in this rank's queue, oldest first. Their receivers must not send. */
void node_queue_receive(void);

/* This rank's queue refuses messages from now on. */
void node_queue_close(void);
bool node_queue_is_closed(void);
