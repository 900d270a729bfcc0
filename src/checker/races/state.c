#include "checker/races/state.h"

#include "transport/host.h"

struct races races;
struct feed *feed;

void acquire_from_host(struct thread_state *thread, uint64_t key) {
    if (node_slots_acquire(0, key, thread))
        note_assumption(ASSUMED_SHARED_SYNC);
}

const tick *copy_inboxes(struct thread_state *thread) {
    tick *copy = blank_copy(thread);
    node_slots_read(host.own_node_rank, INBOX_KEY, copy);
    if (remote_inbox_changes)
        remote_slots_access(job.rank, &(struct slot_access){INBOX_KEY, copy, false}, 1);
    return copy;
}

void read_inboxes(struct thread_state *thread) {
    uint64_t version = inbox_version();
    if (version == thread->inbox_version_seen)
        return;
    thread->inbox_version_seen = version;
    if (thread->polled_key)
        acquire_from_host(thread, thread->polled_key);
    thread->polled_key = 0;
    if (thread_acquire(thread, copy_inboxes(thread)) && races.sees_all_loads)
        note_assumption(ASSUMED_ANY_FLAG);
}
