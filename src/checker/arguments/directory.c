#include "checker/arguments/directory.h"

#include "util/hash.h"

#include <pthread.h>
#include <stdlib.h>

#define UNLISTED UINT64_MAX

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

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for writing to any table */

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

bool directory_open(struct directory *directory, MPI_Comm comm) {
    directory->hidden =
        hidden_window_join(comm, directory->rank_map.hash, sizeof(struct entry_table));
    if (!directory->hidden)
        return false;
    struct entry_table *table = directory->hidden->memory;
    directory->addresses = malloc((size_t)directory->rank_map.count * sizeof *directory->addresses);
    pthread_mutex_lock(&mutex);
    uint32_t entry = take_entry(table);
    pthread_mutex_unlock(&mutex);
    directory->own = entry < MOST_REGIONS ? (void *)&table->entries[entry] : NULL;
    struct directory_address own = {(MPI_Aint)directory->own, (MPI_Aint)table->entries};
    return !highest_of_all(!directory->addresses || !directory->own, comm) &&
           library.Allgather(&own, 2, MPI_AINT, directory->addresses, 2, MPI_AINT, comm) ==
               MPI_SUCCESS;
}

static void release_entries(struct entry_table *table, struct header *header) {
    pthread_mutex_lock(&mutex);
    /* Downwards, so that they are taken again upwards, as a reader expects new ones. */
    for (uint32_t i = header->end_entry; i-- > header->first_entry;)
        if (table->entries[i].check == check_of((uintptr_t)header, &table->entries[i]))
            release_entry(table, &table->entries[i]);
    release_entry(table, (void *)header);
    pthread_mutex_unlock(&mutex);
}

void directory_close(struct directory *directory, bool is_left_over) {
    if (directory->own)
        release_entries(directory->hidden->memory, directory->own);
    if (directory->hidden && !is_left_over)
        hidden_window_leave(directory->hidden);
    free(directory->addresses);
}

uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end) {
    struct header *header = directory->own;
    if (!header || header->progress == UNLISTED)
        return MOST_REGIONS;
    struct entry_table *table = directory->hidden->memory;
    struct entry added = {.first = first, .end = end};
    added.check = check_of((uintptr_t)header, &added);
    pthread_mutex_lock(&mutex);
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
    pthread_mutex_unlock(&mutex);
    return entry;
}

void directory_remove(struct directory *directory, uint32_t entry) {
    if (entry >= MOST_REGIONS)
        return;
    struct entry_table *table = directory->hidden->memory;
    pthread_mutex_lock(&mutex);
    release_entry(table, &table->entries[entry]);
    directory->own->detaches++;
    pthread_mutex_unlock(&mutex);
}

uint64_t directory_detaches(const struct directory *directory) {
    return directory->own->detaches;
}

void directory_set_progress(struct directory *directory, const struct region *mark) {
    if (!directory->own)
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
