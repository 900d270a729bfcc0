/* Follows the memory of windows, so that its release is seen. */
#pragma once

#include "state/window.h"

/* Once the library has accepted it. `line` is its directory's, if it has one. Returns false if
 * there is no room to list it. */
bool memory_given(struct window *window, struct callsite call, const void *base, int64_t size,
                  uint32_t line);

/* For what MPI_Win_shared_query has given. */
void memory_queried(struct window *window, const void *base, int64_t size);

/* Before the library's call, whose callbacks may release the memory. */
void memory_taken_back(struct window *window, struct callsite call);

/* After MPI_Alloc_mem. */
void memory_allocated(const void *block, size_t size);

/* Before MPI_Free_mem. False if the block is a window's own, which MPI_Win_free will release. */
bool memory_may_be_freed(const void *block);
