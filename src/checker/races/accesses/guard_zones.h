/* Memory that no load or store of the program's may touch: that just past a window which MPI has
 * allocated, and that of such a window once it is freed. Needs the race lock, and the `memory`
 * level. */
#pragma once

#include "checker/races/mpi/window.h"

/* After watch_window. */
void guard_window(struct race_window *window);

/* Before unwatch_window. Returns the pages of the memory that the window is about to release. */
struct address_range unguard_window(struct race_window *window);

/* After MPI_Win_free. Those pages stay out of use for a while, if the library has unmapped them. */
void guard_freed_window(const struct race_window *window, struct address_range pages,
                        struct callsite call);

void guard_zones_end(void);

/* `bytes` are those of the run that lie in the zone. */
void check_guard_zone(const struct guard_zone *zone, const struct run *run,
                      struct address_range bytes, const void *site);
