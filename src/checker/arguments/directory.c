#include "checker/arguments/directory.h"

#include "mpi/job.h"
#include "os/biased_lock.h"
#include "state/comms.h"
#include "transport/control_channel.h"
#include "transport/host.h"
#include "util/hash.h"

#include <stdlib.h>
#include <utlist.h>

#define UNLISTED UINT64_MAX
#define OUT_OF_DATE UINT64_MAX /* tells a subscriber to drop its copy */

/* A window's header takes one entry, as its PROGRESS_MARK takes one of the process's regions. */
struct header {
    _Atomic uint64_t progress;
    _Atomic uint64_t detaches;
    /* The window's entries are among these, and so may other windows' be. */
    _Atomic uint32_t first_entry;
    _Atomic uint32_t end_entry;
};

/* One region. `check` tells which window's it is: none's if it is free, or was read torn. A free
 * one has the next free one in `first`. */
struct entry {
    uint64_t first;
    uint64_t end;
    uint64_t check;
};

_Static_assert(sizeof(struct header) == sizeof(struct entry), "a header takes one entry");

/* The memory of a hidden window. The pool is made by hand, since other ranks read it. */
struct entry_table {
    uint32_t used_entries;
    uint32_t free_entry; /* the first that is free again, plus one */
    struct entry entries[MOST_REGIONS];
};

struct directory_address {
    MPI_Aint header;
    MPI_Aint entries;
};

struct subscriber {
    int rank;
    struct subscriber *next;
};

struct subscription_message {
    uint64_t window;
    uint64_t detaches; /* how many a new subscriber's copy has seen, or OUT_OF_DATE */
    int64_t sender;    /* its rank in the window */
};

/* Covers the tables, copies and subscribers of all windows. */
static struct biased_lock lock;
static struct directory *directories; /* by window */
static int message_kind;

static uint64_t check_of(uint64_t header, const struct entry *entry) {
    return hash_mix(hash_mix(header, entry->first), entry->end) | 1;
}

/* MOST_REGIONS if there is none. */
static uint32_t take_entry(struct entry_table *table) {
    if (!table->free_entry)
        return WITHIN_LIMIT(REGIONS, table->used_entries + 1) ? table->used_entries++
                                                              : MOST_REGIONS;
    uint32_t entry = table->free_entry - 1;
    table->free_entry = (uint32_t)table->entries[entry].first;
    table->entries[entry].first = 0;
    return entry;
}

static void release_entry(struct entry_table *table, struct entry *entry) {
    *entry = (struct entry){.first = table->free_entry};
    table->free_entry = (uint32_t)(entry - table->entries) + 1;
}

static bool publish(struct directory *directory, MPI_Comm comm) {
    directory->hidden =
        hidden_window_join(comm, directory->rank_map.hash, sizeof(struct entry_table));
    if (!directory->hidden)
        return false;
    struct entry_table *table = directory->hidden->memory;
    directory->addresses = malloc((size_t)directory->rank_map.count * sizeof *directory->addresses);
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    uint32_t entry = take_entry(table);
    directory->own = entry < MOST_REGIONS ? (void *)&table->entries[entry] : NULL;
    biased_lock_leave(held);
    struct directory_address own = {(MPI_Aint)directory->own, (MPI_Aint)table->entries};
    return !highest_of_all(!directory->addresses || !directory->own, comm) &&
           library.Allgather(&own, 2, MPI_AINT, directory->addresses, 2, MPI_AINT, comm) ==
               MPI_SUCCESS;
}

/* A subscription may come as soon as the list is published, so the directory is entered first. */
void directory_open(struct window *window, MPI_Comm comm) {
    const struct comm *known = handle_map_find(&known_comms, (uintptr_t)comm);
    struct directory *directory = window->directory = malloc(sizeof *directory);
    if (!directory)
        job_out_of_memory();
    *directory =
        (struct directory){window->id, rank_map_copy(&known->rank_map), .rank = window->rank};
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    HASH_ADD(hh, directories, window, sizeof directory->window, directory);
    biased_lock_leave(held);
    if (!HASH_WAS_ADDED(directory))
        job_out_of_memory();
    if (!host_has_all(&directory->rank_map) && !publish(directory, comm))
        directory_close(window, false);
}

static void release_entries(struct entry_table *table, struct header *header) {
    /* Downwards, so that they are taken again upwards, as a reader expects new ones. */
    for (uint32_t i = header->end_entry; i-- > header->first_entry;)
        if (table->entries[i].check == check_of((uintptr_t)header, &table->entries[i]))
            release_entry(table, &table->entries[i]);
    release_entry(table, (void *)header);
}

static void free_copy(uintptr_t copy) {
    free((void *)copy);
}

static void drop_first_subscriber(struct directory *directory) {
    struct subscriber *first = directory->subscribers;
    directory->subscribers = first->next;
    free(first);
}

void directory_close(struct window *window, bool is_left_over) {
    struct directory *directory = window->directory;
    if (!directory)
        return;
    window->directory = NULL;
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    HASH_DEL(directories, directory);
    if (directory->own)
        release_entries(directory->hidden->memory, directory->own);
    biased_lock_leave(held);
    if (directory->hidden && !is_left_over)
        hidden_window_leave(directory->hidden);
    sparse_destroy(&directory->copies, free_copy);
    while (directory->subscribers)
        drop_first_subscriber(directory);
    rank_map_release(&directory->rank_map);
    free(directory->addresses);
    free(directory);
}

uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end) {
    struct header *header = directory ? directory->own : NULL;
    if (!header || header->progress == UNLISTED)
        return MOST_REGIONS;
    struct entry_table *table = directory->hidden->memory;
    struct entry added = {.first = first, .end = end};
    added.check = check_of((uintptr_t)header, &added);
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    uint32_t entry = take_entry(table);
    if (entry < MOST_REGIONS) {
        table->entries[entry] = added;
        if (entry < header->first_entry || header->end_entry == 0)
            header->first_entry = entry;
        if (entry >= header->end_entry)
            header->end_entry = entry + 1;
    } else {
        header->progress = UNLISTED;
    }
    biased_lock_leave(held);
    return entry;
}

static void tell(const struct directory *directory, int rank, uint64_t detaches) {
    struct subscription_message message = {directory->window, detaches, directory->rank};
    control_channel_enqueue(rank_map_at(&directory->rank_map, rank), message_kind, &message,
                            sizeof message, 0);
}

void directory_remove(struct directory *directory, uint32_t entry) {
    /* A subscription may need a few turns of the library to come in. */
    enum { PROBES_FOR_SUBSCRIPTIONS = 4 };
    if (!directory || !directory->own)
        return;
    struct entry_table *table = directory->hidden->memory;
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    if (entry < MOST_REGIONS) {
        release_entry(table, &table->entries[entry]);
        directory->own->detaches++;
    }
    biased_lock_leave(held);
    control_channel_receive(PROBES_FOR_SUBSCRIPTIONS);
    held = biased_lock_enter(&lock, thread_id());
    for (; directory->subscribers; drop_first_subscriber(directory))
        tell(directory, directory->subscribers->rank, OUT_OF_DATE);
    biased_lock_leave(held);
    control_channel_send();
}

void directory_set_progress(struct directory *directory, const struct region *mark) {
    if (!directory || !directory->own)
        return;
    uint64_t former = directory->own->progress;
    while (former != UNLISTED && !atomic_compare_exchange_weak(&directory->own->progress, &former,
                                                               mark ? mark->end : UNLISTED))
        continue;
}

static bool get(const struct directory *directory, int target, MPI_Aint address, void *to,
                size_t bytes) {
    MPI_Win win = directory->hidden->win;
    return library.Get(to, (int)bytes, MPI_BYTE, target, address, (int)bytes, MPI_BYTE, win) ==
               MPI_SUCCESS &&
           library.Win_flush(target, win) == MPI_SUCCESS;
}

static int by_start(const void *a, const void *b) {
    const struct region *regions[] = {a, b};
    return (regions[0]->first > regions[1]->first) - (regions[0]->first < regions[1]->first);
}

/* The progress comes by itself, so that the rest is at least as new. */
struct region_table *directory_fetch(const struct directory *directory, int target,
                                     uint32_t first_entry) {
    const struct directory_address *at = &directory->addresses[target];
    struct header header;
    uint64_t progress = 0;
    if ((first_entry == 0 && !get(directory, target, at->header, &progress, sizeof progress)) ||
        !get(directory, target, at->header, &header, sizeof header) ||
        header.end_entry > MOST_REGIONS)
        return NULL;
    const bool is_listed = header.progress != UNLISTED;
    const uint32_t first = header.first_entry > first_entry ? header.first_entry : first_entry;
    const size_t count = is_listed && header.end_entry > first ? header.end_entry - first : 0;
    struct entry *entries = malloc((count + 1) * sizeof *entries);
    struct region_table *copy = calloc(1, sizeof *copy + (count + 1) * sizeof(struct region));
    if (!entries || !copy ||
        (count > 0 && !get(directory, target, at->entries + (MPI_Aint)(first * sizeof *entries),
                           entries, count * sizeof *entries))) {
        free(entries);
        free(copy);
        return NULL;
    }
    size_t kept = 0;
    for (const struct entry *entry = entries; entry < entries + count; entry++)
        if (entry->check == check_of((uint64_t)at->header, entry))
            copy->regions[kept++] =
                (struct region){entry->first, entry->end, .window = directory->window};
    free(entries);
    qsort(copy->regions, kept, sizeof(struct region), by_start);
    if (is_listed)
        copy->regions[kept++] =
            (struct region){PROGRESS_MARK, progress, .window = directory->window};
    copy->count = kept;
    copy->detaches = header.detaches;
    copy->end_entry = count > 0 ? header.end_entry : first_entry;
    return copy;
}

static struct region_table *copy_of(const struct directory *directory, int target) {
    return (struct region_table *)sparse_get(&directory->copies, (unsigned)target);
}

/* Can fail only for a target's first copy. */
static bool set_copy(struct directory *directory, int target, struct region_table *copy) {
    return sparse_set(&directory->copies, (unsigned)target, (uintptr_t)copy);
}

static void add_subscriber(struct directory *directory, int rank, uint64_t detaches) {
    struct subscriber *subscriber = NULL;
    if (detaches == directory->own->detaches && (subscriber = malloc(sizeof *subscriber))) {
        subscriber->rank = rank;
        LL_PREPEND(directory->subscribers, subscriber);
    } else {
        tell(directory, rank, OUT_OF_DATE);
    }
}

/* The window may have been freed. */
static void receive_message(int from, void *payload, size_t size) {
    (void)from, (void)size;
    const struct subscription_message *message = payload;
    struct directory *directory = NULL;
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    HASH_FIND(hh, directories, &message->window, sizeof message->window, directory);
    if (directory && message->detaches == OUT_OF_DATE) {
        free(copy_of(directory, (int)message->sender));
        set_copy(directory, (int)message->sender, NULL);
    } else if (directory) {
        add_subscriber(directory, (int)message->sender, message->detaches);
    }
    biased_lock_leave(held);
}

void directories_start(void) {
    message_kind = message_add_kind(receive_message);
}

/* A rank that has a copy is subscribed already. */
void subscribe(struct directory *directory, int target, struct region_table *copy) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct region_table *former = copy_of(directory, target);
    if (!set_copy(directory, target, copy))
        free(copy);
    else if (former)
        free(former);
    else
        tell(directory, target, copy->detaches);
    biased_lock_leave(held);
    control_channel_send();
}

struct coverage coverage_in_copy(struct directory *directory, int target,
                                 const struct piece *layout, uint32_t *end_entry) {
    struct coverage coverage = {.verdict = NOT_COVERED};
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    const struct region_table *copy = copy_of(directory, target);
    if (copy) {
        coverage = coverage_of(copy, directory->window, layout);
        *end_entry = copy->end_entry;
    }
    biased_lock_leave(held);
    return coverage;
}

void extend_copy(struct directory *directory, int target, const struct region_table *more,
                 uint32_t first_entry) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct region_table *copy = copy_of(directory, target);
    if (copy && copy->end_entry == first_entry && copy->detaches == more->detaches &&
        regions_merge(&copy, more))
        set_copy(directory, target, copy);
    biased_lock_leave(held);
}
