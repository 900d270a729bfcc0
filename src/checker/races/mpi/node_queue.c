#include "checker/races/mpi/node_queue.h"

#include "checker/races/mpi/node_segment.h"
#include "os/pages.h"
#include "transport/host.h"
#include "util/spin.h"

#include <sys/mman.h>

enum { RESERVED_AT_ONCE = 64 << 10, ROOM_KEPT = 4 * RESERVED_AT_ONCE };

struct mailbox {
    _Atomic bool is_taken;
    _Atomic bool has_overflowed;
    _Atomic size_t used; /* these two in bytes */
    size_t reserved;
};

/* Each letter follows the seat of its sender. */
typedef int64_t sender_seat;

static void take(struct mailbox *mailbox) {
    for (unsigned spins = 0;
         atomic_exchange_explicit(&mailbox->is_taken, true, memory_order_acquire);)
        spin_or_yield(&spins);
}

static void give_back(struct mailbox *mailbox) {
    atomic_store_explicit(&mailbox->is_taken, false, memory_order_release);
}

static bool make_room(struct mailbox *mailbox, char *letters, size_t end) {
    if (end <= mailbox->reserved)
        return true;
    if (end > MAILBOX_ROOM || !pages_reserve(letters + mailbox->reserved, RESERVED_AT_ONCE))
        return false;
    mailbox->reserved += RESERVED_AT_ONCE;
    return true;
}

bool mailbox_send(int seat, const void *letter, size_t size) {
    struct mailbox *mailbox = commons_mailbox_head(seat);
    char *letters = commons_mailbox(seat);
    take(mailbox);
    const size_t used = PEEK(mailbox->used);
    const size_t end = used + sizeof(sender_seat) + size;
    bool fits = !PEEK(mailbox->has_overflowed) && make_room(mailbox, letters, end);
    if (fits) {
        memcpy(mempcpy(letters + used, &(sender_seat){host.own_seat}, sizeof(sender_seat)), letter,
               size);
        POKE(mailbox->used, end);
    } else {
        POKE(mailbox->has_overflowed, true);
    }
    give_back(mailbox);
    return fits;
}

/* The message that makes this rank look has come after its letter, so `used` is up to date. */
void mailbox_collect(void (*file)(int from_seat, const void *letter), size_t size) {
    struct mailbox *mailbox = commons_mailbox_head(host.own_seat);
    if (!PEEK(mailbox->used))
        return;
    char *letters = commons_mailbox(host.own_seat);
    take(mailbox);
    for (const char *at = letters; at < letters + PEEK(mailbox->used);
         at += sizeof(sender_seat) + size)
        file((int)*(const sender_seat *)(const void *)at, at + sizeof(sender_seat));
    POKE(mailbox->used, 0);
    if (mailbox->reserved > ROOM_KEPT) {
        madvise(letters + ROOM_KEPT, mailbox->reserved - ROOM_KEPT, MADV_REMOVE);
        mailbox->reserved = ROOM_KEPT;
    }
    give_back(mailbox);
}

void mailbox_close(void) {
    struct mailbox *mailbox = commons_mailbox_head(host.own_seat);
    take(mailbox);
    POKE(mailbox->has_overflowed, true);
    give_back(mailbox);
}

bool mailbox_has_overflowed(void) {
    return PEEK(((struct mailbox *)commons_mailbox_head(host.own_seat))->has_overflowed);
}
