/* Takes the stacks that messages name to the stack table of another host. */
#pragma once

#include "transport/channel.h"

/* All ranks call it, before they use either channel. */
void stack_transfer_start(void);

/* Before a message that names the stack. Does nothing for 0, for a rank of this host, or for one
 * that the channel has sent the stack to. Without memory, that rank knows only the place. */
void stack_transfer(struct channel *channel, int to, uint32_t id);
