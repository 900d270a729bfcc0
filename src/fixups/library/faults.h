/* The faults of this job's library that the `library` fixup works around. */
#pragma once

#include "mpi/library.h"

/* Equal on all ranks. All zeros if some rank has the fixup off, but for the alignment, which
 * the `shared` fixup needs too. */
INTERNAL struct library_faults {
    int base_alignment; /* to which it rounds a window's base down; 0 if it does not */
    bool miscounts_posts;
    bool ends_gets_early; /* the request of one with a type that has holes */
} library_faults;

/* Collective over job.everyone. */
void library_faults_find(void);

/* Whether a rank that polls this new window may leave other ranks' operations unserved. */
bool window_stalls_pollers(MPI_Win win);
