/* The memory that a process has given to its windows.
 *
 * The table stands where other ranks can read it, and is also read inside free(). So readers take
 * no lock: they read again if the version has changed. */
#pragma once

#include "report/limits.h"
#include "report/symbols/callsite.h"
#include "transport/node_area.h"

#include <stdbool.h>
#include <stddef.h>

struct region {
    uint64_t first;
    uint64_t end;
    uint64_t window; /* its key */
    struct callsite given;
    uint32_t entry; /* in the directory for other hosts */
    bool is_released;
};

struct region_table {
    _Atomic uint64_t version; /* odd while it is being written */
    _Atomic uint64_t count;
    _Atomic uint64_t longest; /* that any region has been */
    uint64_t detaches;        /* in a copy from another host: how many it had seen, */
    uint32_t end_entry;       /* and how far that host's directory was read */
    struct region regions[];  /* in the order of `first` */
};

#define REGION_TABLE_BYTES (sizeof(struct region_table) + MOST_REGIONS * sizeof(struct region))

/* A dynamic window whose regions are all listed has one more, which starts here. Its `end` says how
 * far the owner has come: twice its fences, and one more while it is posted. */
#define PROGRESS_MARK UINT64_MAX

/* How many regions start at or before `address`. */
INLINE size_t regions_up_to(const struct region_table *table, uint64_t address) {
    size_t low = 0;
    for (size_t high = load_relaxed(table->count); low < high;) {
        size_t middle = (low + high) / 2;
        if (table->regions[middle].first <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

INLINE uint64_t regions_begin_reading(const struct region_table *table) {
    /* Pairs with the release that ends a change. */
    return atomic_load_explicit(&table->version, memory_order_acquire);
}

INLINE bool regions_were_stable(const struct region_table *table, uint64_t version) {
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 && load_relaxed(table->version) == version;
}

/* Whether the window has its mark. */
static inline bool regions_are_all_listed(const struct region_table *table, uint64_t window) {
    for (size_t place = load_relaxed(table->count);
         place-- > 0 && table->regions[place].first == PROGRESS_MARK;)
        if (table->regions[place].window == window)
            return true;
    return false;
}

/* The region of the window that holds `address`, or NULL. Only the `searched` that start nearest
 * below it are tried. In a table that may change, the answer needs regions_were_stable. */
INLINE const struct region *region_holding(const struct region_table *table, uint64_t window,
                                           uint64_t address, size_t searched) {
    for (size_t place = regions_up_to(table, address); place-- > 0 && searched-- > 0;)
        if (table->regions[place].window == window && address < table->regions[place].end)
            return &table->regions[place];
    return NULL;
}

/* A table of one window's regions alone, from malloc; NULL if there is no memory. */
struct region_table *regions_copy(const struct region_table *table, uint64_t window);

/* Adds the regions of `more`, but not its mark, to a copy. False if there is no memory. */
bool regions_merge(struct region_table **copy, const struct region_table *more);

INTERNAL struct node_area regions_area;

/* The table of a rank of this host. */
static inline struct region_table *regions_of_node_rank(int node_rank) {
    return node_area_sparse(&regions_area, node_rank);
}

/* This process's table, which the functions below use. NULL until regions_start. */
INTERNAL struct region_table *own_regions;

/* `room` is REGION_TABLE_BYTES of zeros, or NULL if no other rank needs to read them. */
void regions_start(void *room);

/* False if there is no room. */
bool regions_add(struct region region);

/* Returns whether there was one. */
bool regions_remove(uint64_t window, uint64_t first, struct region *removed);

/* For a region whose release was not carried out. */
void regions_restore(uint64_t window, uint64_t first);

/* The window's regions stay listed, but may be released. */
void regions_disown(uint64_t window);

void regions_remove_window(uint64_t window);
void regions_remove_all(void);

/* Returns whether the window has a mark. */
bool regions_note_progress(uint64_t window, int fences, bool is_posted, struct region *mark);

bool regions_find(uint64_t window, uint64_t first, struct region *found);
bool regions_find_overlap(uint64_t window, uint64_t first, uint64_t end, struct region *found);

/* The start of the first region from `address` on; PROGRESS_MARK if there is none, or the table is
 * being changed. */
uint64_t regions_next_start(uint64_t address);

/* As regions_find_any, but takes no lock. False too if the table is being changed. */
bool regions_reach_into(uint64_t first, uint64_t end);

/* Finds an unreleased region that has a byte in that range, of any window. */
bool regions_find_any(uint64_t first, uint64_t end, struct region *found);

/* A region that has a byte in that range and was not released before, and now is. */
bool regions_release(uint64_t first, uint64_t end, bool must_start_there, struct region *found);
