/* Lists a dynamic window's regions for ranks on other hosts, which read them while their owner may
 * be busy outside rmaguard, and keeps this rank's copies of their lists true.
 *
 * The list stands in a hidden dynamic window, so it works wherever the program's does. A region
 * keeps its entry for as long as it is attached, so a reader needs no lock: it can miss only those
 * that come or go meanwhile. An attach needs no message: the address is missed in the copy, and the
 * rest of the list fetched. A detach is told to the subscribers, who are those with a copy. */
#pragma once

#include "checker/arguments/attachments.h"
#include "mpi/rank_map.h"
#include "transport/hidden_window.h"
#include "util/sparse_array.h"
#include "util/uthash_config.h"

/* What the checks keep for one dynamic window. */
struct directory {
    uint64_t window; /* its id */
    struct rank_map rank_map;
    int rank;
    UT_hash_handle hh;

    /* Only for a window that spans hosts. */
    struct hidden_window *hidden;
    struct directory_address *addresses; /* by rank */
    struct header *own;
    struct sparse_array copies; /* of the regions of targets, by rank */
    struct subscriber *subscribers;
};

/* On all ranks, as the job starts. */
void directories_start(void);

/* Collective. Sets window->directory, on all ranks or on none. */
void directory_open(struct window *window, MPI_Comm comm);

/* For any window. Collective, unless `is_left_over`: the program leaves it to MPI_Finalize. */
void directory_close(struct window *window, bool is_left_over);

/* The next three accept NULL, and a directory for one host. The first returns the region's entry.
 */
uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end);
void directory_remove(struct directory *directory, uint32_t entry);

/* `mark` is the window's PROGRESS_MARK, or NULL once it has none. */
void directory_set_progress(struct directory *directory, const struct region *mark);

/* As regions_copy, with the regions from `first_entry` on. Waits for the target's library. */
struct region_table *directory_fetch(const struct directory *directory, int target,
                                     uint32_t first_entry);

/* Takes over the copy. */
void subscribe(struct directory *directory, int target, struct region_table *copy);

/* By this rank's copy, if it has one. Then it also sets `end_entry` to the copy's. */
struct coverage coverage_in_copy(struct directory *directory, int target,
                                 const struct piece *layout, uint32_t *end_entry);

/* Adds what was fetched from `first_entry` on, unless the copy has changed meanwhile. */
void extend_copy(struct directory *directory, int target, const struct region_table *more,
                 uint32_t first_entry);
