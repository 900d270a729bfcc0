/* Carries letters as MPI messages on job.everyone. Call it with no guard held, and only inside one
 * of the program's own MPI calls, so that its thread level holds. */
#pragma once

#include "transport/node_state.h"
#include "transport/outbox.h"

/* `read` is called for each letter that arrives, by one thread at a time. */
void mail_start(void (*read)(const struct letter *letter));

void mail_send_all(void);

INLINE void mail_send(void) {
    if (UNLIKELY(PEEK(outbox)))
        mail_send_all();
}

INTERNAL _Atomic uint64_t letters_from_host;

/* `looks` is how often to ask the library in vain, for letters from other hosts. */
void mail_collect_all(int looks);

/* Letters from this host ring a bell, so only those from other hosts need a call to look for. */
INLINE void mail_collect(int looks) {
    if (UNLIKELY(looks || PEEK(own_seat()->doorbell) > PEEK(letters_from_host)))
        mail_collect_all(looks);
}

/* Collective. Returns once every letter has been read, or a rank has died. */
void mail_settle(void);
