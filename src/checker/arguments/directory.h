/* Lists a dynamic window's regions for ranks on other hosts, which read them while their owner may
 * be busy outside rmaguard.
 *
 * The list stands in a dynamic window of our own, so it works wherever the program's does. A region
 * keeps its line for as long as it is attached, so a reader needs no still moment: it can miss only
 * those that come or go meanwhile. */
#pragma once

#include "state/regions.h"
#include "transport/hidden_window.h"

/* All zeros is a closed one, to which nothing happens. */
struct directory {
    struct hidden_window *window;
    struct directory_address *addresses; /* of each rank's heading and lines */
    struct heading *own;
};

/* Collective. The outcome is the same on all ranks. */
bool directory_open(struct directory *directory, MPI_Comm comm);

/* Collective, unless `is_left_over`: for a window that the program leaves to MPI_Finalize. */
void directory_close(struct directory *directory, bool is_left_over);

/* Returns its line. */
uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end);
void directory_remove(struct directory *directory, uint32_t line);

/* `mark` is the window's PROGRESS_MARK, or NULL once it has none. */
void directory_set_progress(struct directory *directory, const struct region *mark);

/* As regions_copy, from `*line` on, which becomes the end. It waits for the target's library. */
struct region_table *directory_fetch(const struct directory *directory, int target, uint64_t window,
                                     uint32_t *line);
