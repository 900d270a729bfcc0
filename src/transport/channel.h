/* Carries letters as MPI messages on job.everyone. Call it with no guard held, and only inside one
 * of the program's own MPI calls, so that its thread level holds. */
#pragma once

#include "transport/host.h"
#include "transport/node_area.h"
#include "transport/outbox.h"

/* `read` is called for each letter that arrives, by one thread at a time. */
void channel_start(void (*read)(const struct control_message *message));

void channel_send_all(void);

INLINE void channel_send(void) {
    if (UNLIKELY(load_relaxed(outbox)))
        channel_send_all();
}

/* Each rank's part counts the messages that were sent to it from this host. */
INTERNAL struct node_area channel_area;

INLINE _Atomic uint64_t *own_doorbell(void) {
    return channel_area.of_own_rank;
}

INTERNAL _Atomic uint64_t messages_from_host;

/* `looks` is how often to ask the library in vain, for letters from other hosts. */
void channel_collect_all(int looks);

/* Letters from this host ring a bell, so only those from other hosts need a call to look for. */
INLINE void channel_collect(int looks) {
    if (UNLIKELY(looks ||
                 load_relaxed(*own_doorbell()) > load_relaxed(messages_from_host)))
        channel_collect_all(looks);
}

/* Collective. Returns once every letter has been read, or a rank has died. */
void channel_settle(void);
