/* Where the `library` fixup meets the program's calls. Each workaround is told in one note. */
#pragma once

#include "fixups/library/realignment.h"
#include "report/symbols/callsite.h"

struct guarded;

/* Collective, before the library makes a window. Returns an error that has been raised. */
int work_around_base(struct callsite call, MPI_Comm comm, bool is_allocated,
                     struct placement *placement, struct realignment **made);

/* Once the faults are known, and before the program can make a call. */
void work_around_gets(void);

/* For a call with which the program may be polling a window that stalls. */
void work_around_stall(enum call call);

COLD void note_post_tokens(struct callsite call);
