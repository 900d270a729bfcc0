#include "checker/races/state.h"

#include "transport/host.h"

struct races races;
struct feed *feed;

void hear_host(struct thread_state *thread, uint64_t key) {
    tick *heard = blank_copy(thread);
    node_segment_read(0, key, heard);
    thread_states.assumed += thread_acquire(thread, heard);
}

void read_inboxes(struct thread_state *thread) {
    uint64_t rings = bell_rings();
    if (rings == thread->bell_heard)
        return;
    thread->bell_heard = rings;
    if (thread->polled_key)
        hear_host(thread, thread->polled_key);
    thread->polled_key = 0;
    tick *heard = blank_copy(thread);
    node_segment_read(host.own_node_rank, INBOX_KEY, heard);
    if (remote_bell)
        remote_slots_read_inbox(heard);
    thread_states.assumed += thread_acquire(thread, heard);
}
