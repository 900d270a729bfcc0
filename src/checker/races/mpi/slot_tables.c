#include "checker/races/mpi/slot_tables.h"

#include "checker/races/core/thread_state.h"
#include "mpi/job.h"
#include "os/pages.h"
#include "transport/channel.h"
#include "transport/hidden_window.h"
#include "transport/node_segment.h"
#include "util/arithmetic.h"
#include "util/hash.h"

#include <stdlib.h>

enum { LINE = NODE_AREA_ALIGNMENT, SLOTS_ROOM = 256 << 10 };

_Static_assert(SLOTS_ROOM / ((MOST_CLOCK_ENTRIES + LINE) * sizeof(tick)) > 16,
               "enough to tell keys apart");

enum { PROBES = 8, UNSHARED = 1 };

struct slot {
    _Atomic uint64_t tag; /* of the first key to come; 0 until then */
    _Atomic tick times[];
};

/* Each rank's part of the area. Its shadow is the sparse part. */
struct rank_part {
    _Atomic uint64_t inbox_changes;
    _Alignas(LINE / 2) struct budget budget;
    _Atomic int unsubmitted;
    _Atomic uint64_t sample_number; /* only the first rank's is used */
    _Alignas(LINE) char slots[SLOTS_ROOM - 2 * LINE];
};

_Atomic uint64_t *own_inbox_changes;
_Atomic uint64_t *shared_sample_number;

static struct node_area area = {.rank_size = sizeof(struct rank_part)};
static size_t slot_size;
static size_t slot_count;

static struct rank_part *part_of(int node_rank) {
    return node_area_of_rank(&area, node_rank);
}

bool node_slots_open(void) {
    slot_size = round_up(sizeof(struct slot) + clock_bytes(), LINE / 2);
    slot_count = sizeof part_of(0)->slots / slot_size;
    area.sparse_size = budget_size;
    bool is_open = node_segment_extend((struct node_area *[]){&area, &node_queue_area, NULL}) &&
                   pages_reserve(node_area_sparse(&area, host.own_node_rank), LINE);
    if (is_open) {
        own_inbox_changes = &part_of(host.own_node_rank)->inbox_changes;
        shared_sample_number = &part_of(0)->sample_number;
        own_budget = &part_of(host.own_node_rank)->budget;
    }
    return !highest_of_all(!is_open, job.everyone);
}

struct shadow node_shadow(int node_rank) {
    struct shadow shadow = shadow_in(node_area_sparse(&area, node_rank), budget_size,
                                     conflict_in_window, &part_of(node_rank)->budget);
    shadow.is_shared = true;
    return shadow;
}

void count_unsubmitted_accesses(int change) {
    part_of(host.own_node_rank)->unsubmitted += change;
}

/* The fence keeps the caller's fetch before this load. */
bool has_unsubmitted_accesses(int node_rank) {
    atomic_thread_fence(memory_order_acquire);
    return part_of(node_rank)->unsubmitted;
}

static size_t spread(uint64_t key, unsigned probe, size_t count) {
    return (size_t)((hash_mix(probe, key) >> 32) * count >> 32);
}

/* A table has the inbox, then half for the purposes of windows, then addresses. */
INLINE size_t windows_among(size_t slots) {
    return slots / PURPOSES / 2;
}

/* Each probe gives another slot. */
INLINE size_t slot_for(uint64_t key, unsigned probe, size_t slots) {
    size_t windows = windows_among(slots);
    size_t first_address = 1 + windows * PURPOSES;
    if (key & WINDOW_KEYS)
        return 1 + spread(key / PURPOSES, probe, windows) * PURPOSES + key % PURPOSES;
    return key == INBOX_KEY ? 0 : first_address + spread(key, probe, slots - first_address);
}

static uint64_t tag_of(uint64_t key) {
    return hash_mix(0, key) | 2 | UNSHARED;
}

/* The key's own slot, or an empty one, or else the last that was tried. */
INLINE struct slot *slot_of(int node_rank, uint64_t key, bool takes_it) {
    const uint64_t own = tag_of(key);
    struct slot *slot = NULL;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        slot = (void *)&part_of(node_rank)->slots[slot_for(key, probe, slot_count) * slot_size];
        uint64_t tag = load_relaxed(slot->tag);
        if ((!tag && (!takes_it || atomic_compare_exchange_strong(&slot->tag, &tag, own))) ||
            (tag | UNSHARED) == own)
            return slot;
    }
    if (takes_it)
        slot->tag &= ~(uint64_t)UNSHARED;
    return slot;
}

/* What the program does next may be a plain store, which must not be seen first. */
bool node_slots_raise(int node_rank, uint64_t key, const tick *clock) {
    _Atomic tick *slot = slot_of(node_rank, key, true)->times;
    bool has_gained = false;
    for (int i = 0, width = clock_shape.width; i < width; i++)
        for (tick old = load_relaxed(slot[i]); old < clock[i];) {
            has_gained = true;
            if (atomic_compare_exchange_weak(&slot[i], &old, clock[i]))
                break;
        }
    if (key == INBOX_KEY)
        part_of(node_rank)->inbox_changes++;
    atomic_thread_fence(memory_order_acq_rel);
    return has_gained;
}

INLINE void join_slot(tick *clock, const _Atomic tick *times) {
    for (int i = 0, width = clock_shape.width; i < width; i++) {
        tick time = load_relaxed(times[i]);
        clock[i] = time > clock[i] ? time : clock[i];
    }
}

/* NULL if nothing has been released to that key. */
INLINE const struct slot *slot_to_read(int node_rank, uint64_t key) {
    atomic_thread_fence(memory_order_acquire);
    const struct slot *slot = slot_of(node_rank, key, false);
    const uint64_t tag = load_relaxed(slot->tag);
    if (!tag || (tag & UNSHARED && tag != tag_of(key)))
        return NULL;
    if (UNLIKELY(!(tag & UNSHARED)))
        note_assumption(ASSUMED_SHARED_CLOCK);
    return slot;
}

void node_slots_read(int node_rank, uint64_t key, tick *clock) {
    const struct slot *slot = slot_to_read(node_rank, key);
    if (slot)
        join_slot(clock, slot->times);
}

bool node_slots_acquire(int node_rank, uint64_t key, struct thread_state *thread) {
    const struct slot *slot = slot_to_read(node_rank, key);
    for (int i = 0, width = clock_shape.width; slot && i < width; i++)
        thread->copy[i] = load_relaxed(slot->times[i]);
    return slot && thread_acquire(thread, thread->copy);
}

enum { HIDDEN_SIZE = 256 << 10, COUNTER_WORDS = 8 }; /* The count of inbox changes comes first. */

_Atomic tick *remote_inbox_changes;

static struct hidden_window hidden;

/* The hidden window holds doubles. To accumulate integers, MPICH takes 128 KiB of whatever stack
 * the target is on. With this bit set, a smaller number has the bits of a normal double, in the
 * same order. */
#define DOUBLE_BIT (INT64_C(1) << 61)
#define HIGHEST_WORD (DOUBLE_BIT - 1)

static tick load_word(const _Atomic tick *word) {
    return load_relaxed(*word) & HIGHEST_WORD;
}

/* After its clock, a slot has the highest tag of its keys, and the complement of the lowest. */
static int slot_words(void) {
    return clock_shape.width + 2;
}

static tick remote_tag_of(uint64_t key) {
    return (tick)(hash_mix(0, key) >> 3);
}

/* A second probe would cost a round trip, so neighbouring flags get neighbouring slots, which a
 * hash would not keep apart. The count is odd for flags that are a power of two apart. */
static size_t remote_slot_for(uint64_t key, size_t slots) {
    if (key & WINDOW_KEYS || key == INBOX_KEY)
        return slot_for(key, 0, slots);
    size_t first_address = 1 + windows_among(slots) * PURPOSES;
    return first_address + key / KEY_BYTES % ((slots - first_address - 1) | 1);
}

/* In bytes. */
static MPI_Aint place_of(uint64_t key) {
    size_t slots = (HIDDEN_SIZE / sizeof(tick) - COUNTER_WORDS) / (size_t)slot_words();
    return (MPI_Aint)((COUNTER_WORDS + remote_slot_for(key, slots) * (size_t)slot_words()) *
                      sizeof(tick));
}

void remote_slots_open(void) {
    if (hidden_window_allocate(&hidden, job.everyone, HIDDEN_SIZE))
        remote_inbox_changes = hidden.memory;
}

void remote_slots_close(void) {
    if (!remote_inbox_changes)
        return;
    remote_inbox_changes = NULL;
    hidden_window_free(&hidden);
}

static void fill_slot(tick *slot, const struct slot_access *access) {
    clock_copy(slot, access->clock);
    slot[clock_shape.width] = remote_tag_of(access->key);
    slot[clock_shape.width + 1] = HIGHEST_WORD - remote_tag_of(access->key);
    for (int i = 0; i < slot_words(); i++)
        slot[i] |= DOUBLE_BIT;
}

/* Libraries apply one origin's accumulates in order, so the count of changes grows last. */
static void start_access(int target, const struct slot_access *access, tick *slot) {
    static const double one = 1;
    const int words = slot_words();
    if (!access->raises) {
        library.Get_accumulate(NULL, 0, MPI_DOUBLE, slot, words, MPI_DOUBLE, target,
                               place_of(access->key), words, MPI_DOUBLE, MPI_NO_OP, hidden.win);
        return;
    }
    fill_slot(slot, access);
    library.Accumulate(slot, words, MPI_DOUBLE, target, place_of(access->key), words, MPI_DOUBLE,
                       MPI_MAX, hidden.win);
    if (access->key == INBOX_KEY)
        library.Accumulate(&one, 1, MPI_DOUBLE, target, 0, 1, MPI_DOUBLE, MPI_SUM, hidden.win);
}

static bool join_remote_slot(const struct slot_access *access, const _Atomic tick *slot) {
    const _Atomic tick *tags = slot + clock_shape.width;
    const tick own = remote_tag_of(access->key);
    for (int i = 0; i < clock_shape.width; i++) {
        const tick time = load_word(&slot[i]);
        access->clock[i] = time > access->clock[i] ? time : access->clock[i];
    }
    return load_word(&tags[0]) > own || load_word(&tags[1]) > HIGHEST_WORD - own;
}

/* The slots of one window lie in a row. So the end of a lock epoch needs only one operation, which
 * also fetches them as they were before its own raise. `row` has room for two. */
enum { ROW_SLOTS = AFTER_STORES + 1 };

static bool is_in_row(uint64_t key) {
    return key & WINDOW_KEYS && key % PURPOSES < ROW_SLOTS;
}

static void start_row(int target, const struct slot_access *raise, tick *row) {
    const int length = ROW_SLOTS * slot_words();
    tick *raised = row + length;
    fill_slot(raised + raise->key % PURPOSES * (size_t)slot_words(), raise);
    library.Get_accumulate(raised, length, MPI_DOUBLE, row, length, MPI_DOUBLE, target,
                           place_of(raise->key / PURPOSES * PURPOSES), length, MPI_DOUBLE, MPI_MAX,
                           hidden.win);
}

bool remote_slots_access(int target, const struct slot_access *accesses, size_t count) {
    const size_t words = (size_t)slot_words();
    const bool ends_lock_epoch = count > 1 && accesses[0].raises && !accesses[1].raises;
    const bool calls_mpi = target != job.rank || accesses->raises;
    tick *slots = calls_mpi
                      ? calloc(count + (ends_lock_epoch ? 2 * ROW_SLOTS : 0), words * sizeof *slots)
                      : NULL;
    if (calls_mpi && !slots)
        job_out_of_memory();
    if (ends_lock_epoch)
        start_row(target, accesses, slots + count * words);
    for (size_t i = 0; slots && i < count; i++)
        if (!ends_lock_epoch || !is_in_row(accesses[i].key))
            start_access(target, &accesses[i], slots + i * words);
    if (slots)
        library.Win_flush(target, hidden.win);
    bool is_shared = false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = accesses[i].key;
        const size_t index = ends_lock_epoch && is_in_row(key) ? count + key % PURPOSES : i;
        if (!accesses[i].raises)
            is_shared |= join_remote_slot(&accesses[i],
                                          slots ? (void *)(slots + index * words)
                                                : (void *)((char *)hidden.memory + place_of(key)));
    }
    free(slots);
    return is_shared;
}
