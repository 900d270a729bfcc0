#include "checker/races/mpi/remote_slots.h"

#include "checker/races/core/thread_state.h"
#include "checker/races/mpi/node_slots.h"
#include "mpi/job.h"
#include "transport/hidden_window.h"
#include "util/hash.h"

enum { SIZE = 256 << 10, COUNTER_WORDS = 8 }; /* The count of inbox changes comes first. */

_Atomic tick *remote_inbox_changes;

static struct hidden_window hidden;

/* After its clock, a slot has the highest tag of its keys, and the complement of the lowest. */
static int slot_words(void) {
    return clock_shape.width + KEY_WORDS;
}

static tick tag_of(uint64_t key) {
    return (tick)(hash_mix(0, key) >> 1);
}

/* In bytes. */
static MPI_Aint place_of(uint64_t key) {
    size_t slots = (SIZE / sizeof(tick) - COUNTER_WORDS) / (size_t)slot_words();
    return (MPI_Aint)((COUNTER_WORDS + slot_for(key, 0, slots) * (size_t)slot_words()) *
                      sizeof(tick));
}

void remote_slots_open(void) {
    if (hidden_window_allocate(&hidden, job.everyone, SIZE))
        remote_inbox_changes = hidden.memory;
}

void remote_slots_close(void) {
    if (!remote_inbox_changes)
        return;
    remote_inbox_changes = NULL;
    hidden_window_free(&hidden);
}

static void update(int target, MPI_Aint place, const tick *values, int count, MPI_Op op) {
    library.Accumulate(values, count, MPI_INT64_T, target, place, count, MPI_INT64_T, op,
                       hidden.win);
    library.Win_flush(target, hidden.win);
}

void remote_slots_raise(int target, uint64_t key, tick *clock) {
    clock[clock_shape.width] = tag_of(key);
    clock[clock_shape.width + 1] = INT64_MAX - tag_of(key);
    update(target, place_of(key), clock, slot_words(), MPI_MAX);
    if (key == INBOX_KEY)
        update(target, 0, &(tick){1}, 1, MPI_SUM);
}

bool remote_slots_fetch(int target, uint64_t key, tick *fetched) {
    int width = slot_words();
    library.Get_accumulate(NULL, 0, MPI_INT64_T, fetched, width, MPI_INT64_T, target, place_of(key),
                           width, MPI_INT64_T, MPI_NO_OP, hidden.win);
    library.Win_flush(target, hidden.win);
    const tick *tags = fetched + clock_shape.width;
    return tags[0] > tag_of(key) || tags[1] > INT64_MAX - tag_of(key);
}

void remote_slots_read_inbox(tick *clock) {
    const _Atomic tick *inbox = (void *)((char *)hidden.memory + place_of(INBOX_KEY));
    for (int i = 0; i < clock_shape.width; i++) {
        tick time = load_relaxed(inbox[i]);
        clock[i] = time > clock[i] ? time : clock[i];
    }
}
