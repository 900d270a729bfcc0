/* Memory that passes from one thread's window to another's. The allocator orders the two with locks
 * that we do not see. Needs the race lock. */
#pragma once

#include "checker/races/mpi/window.h"

/* MPI_Win_attach and MPI_Win_detach. Takes the race lock itself. */
call_handler observe_attachment;

/* Before the library frees a window, whose memory it may release long before the call is over. */
void reuse_begin_freeing(struct race_window *window);

/* Once `thread` is after all of that window's accesses, or the call has failed. */
void reuse_end_freeing(struct thread_state *thread, struct race_window *window);

/* Before other ranks learn of memory that has been given to a window. May leave the lock. */
void reuse_take_over(struct thread_state *thread, struct address_range memory);

static inline struct address_range memory_at(const void *base, MPI_Aint size) {
    return (struct address_range){(uintptr_t)base, (uintptr_t)base + (uint64_t)size};
}
