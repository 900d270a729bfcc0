/* Lists a dynamic window's regions for ranks on other hosts, which read them while their owner may
 * be busy outside rmaguard.
 *
 * The list stands in a hidden dynamic window, so it works wherever the program's does. A region
 * keeps its entry for as long as it is attached, so a reader needs no lock: it can miss only those
 * that come or go meanwhile. */
#pragma once

#include "mpi/rank_map.h"
#include "state/regions.h"
#include "transport/hidden_window.h"
#include "util/sparse_array.h"
#include "util/uthash_config.h"

/* What the checks keep for one dynamic window. */
struct directory {
    uint64_t window; /* its id */
    struct rank_map rank_map;
    int rank;

    /* Only for a window that spans hosts. */
    struct hidden_window *hidden;
    struct directory_address *addresses; /* by rank */
    struct header *own;

    /* For subscriptions.c. */
    struct sparse_array copies; /* of the regions of targets, by rank */
    struct subscriber *subscribers;
    UT_hash_handle hh;
};

/* Collective. The outcome is the same on all ranks, and directory_close follows in either case. */
bool directory_open(struct directory *directory, MPI_Comm comm);

/* Collective, unless `is_left_over`: for a window that the program leaves to MPI_Finalize. */
void directory_close(struct directory *directory, bool is_left_over);

/* Returns the region's entry. */
uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end);
void directory_remove(struct directory *directory, uint32_t entry);

/* How many regions this rank has removed. */
uint64_t directory_detaches(const struct directory *directory);

/* `mark` is the window's PROGRESS_MARK, or NULL once it has none. */
void directory_set_progress(struct directory *directory, const struct region *mark);

/* As regions_copy, with the regions from `first_entry` on. Waits for the target's library. */
struct region_table *directory_fetch(const struct directory *directory, int target,
                                     uint32_t first_entry);
