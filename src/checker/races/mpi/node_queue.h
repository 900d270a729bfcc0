/* Carries the clocks of messages between the ranks of a host, through shared memory. As messages of
 * their own, each would make some libraries search all the receives that the program has posted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All letters have one `size`, a multiple of 8. False once that seat's mailbox has been full: the
 * letters that it holds are then before all that are sent in another way. */
bool node_queue_send(int node_rank, const void *message, size_t size);

/* Empties this rank's, oldest first. */
void node_queue_collect(void (*file)(int from_node_rank, const void *message), size_t size);

/* Whether letters to this rank may have been refused. */
bool node_queue_has_overflowed(void);

/* This rank's refuses letters from now on, as a full one does. */
void node_queue_close(void);
