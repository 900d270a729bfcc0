/* Lists the memory of windows, and hooks the calls that release memory: MPI's, C's and C++'s. */
#pragma once

#include "state/window.h"

/* Installs the hooks in the objects that have come since. `caller` may be NULL. */
void follow_releases(const void *caller);

/* Once the library has accepted the memory. `entry` is the region's place in the window's
 * directory, if there is one. Returns false if there is no room to list the region. */
bool memory_given(struct window *window, struct callsite call, const void *base, int64_t size,
                  uint32_t entry);

/* For what MPI_Win_shared_query has given. */
void memory_queried(struct window *window, const void *base, int64_t size);

/* Before the library's MPI_Win_free, whose callbacks may release the memory. */
void memory_taken_back(struct window *window, struct callsite call);

/* After MPI_Alloc_mem. */
void memory_allocated(const void *block, size_t size);

/* Before MPI_Free_mem. False if the block is a window's own, which MPI_Win_free will release. */
bool memory_may_be_freed(const void *block);
