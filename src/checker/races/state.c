#include "checker/races/state.h"

#include "transport/host.h"

struct races races;
struct feed *feed;

void acquire_from_host(struct thread_state *thread, uint64_t key) {
    tick *acquired = blank_copy(thread);
    node_slots_read(0, key, acquired);
    thread_states.assumed += thread_acquire(thread, acquired);
}

void read_inboxes(struct thread_state *thread) {
    uint64_t version = inbox_version();
    if (version == thread->inbox_version_seen)
        return;
    thread->inbox_version_seen = version;
    if (thread->polled_key)
        acquire_from_host(thread, thread->polled_key);
    thread->polled_key = 0;
    tick *acquired = blank_copy(thread);
    node_slots_read(host.own_node_rank, INBOX_KEY, acquired);
    if (remote_inbox_changes)
        remote_slots_read_inbox(acquired);
    thread_states.assumed += thread_acquire(thread, acquired);
}
