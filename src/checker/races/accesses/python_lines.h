/* Tells the recorder which Python line each thread is at, since an access inside numpy has only the
 * interpreter for its native callers. */
#pragma once

/* Each thread is followed from its next call through mpi4py. */
void python_lines_start(void);
