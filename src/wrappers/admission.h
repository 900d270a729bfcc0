/* What every call on a window is checked for: its thread, its handle, and MPI's being alive. */
#pragma once

#include "lifecycle/exit_policy.h"
#include "mpi/library.h"
#include "state/window.h"

struct guarded;

/* For a caller that is not trusted. */
COLD void check_caller(enum call call);

/* For a handle that we do not know. Returns whether it has raised MPI_ERR_WIN. */
COLD bool refuses_handle(MPI_Win win, enum call call);

#define PASS_UNKNOWN(name, win, arguments)                                                         \
    verdict_unguard_comms(refuses_handle(win, CALL_##name) ? MPI_ERR_WIN                           \
                                                           : next_layer.name arguments)

/* For a window that needs care, or an assertion that is not allowed. `target` is a lock's.
 * Returns an error that has been raised. */
int take_care(struct guarded *window, struct callsite call, int target, int assertion, int allowed);

/* Records a gap if the program has a window call that we do not intercept. */
void gap_for_unknown_calls(void);

void before_unknown_call(const struct unknown_call *call);

/* The library has made a window, which we may be unable to follow. */
void note_window_made(MPI_Win win, bool is_tracked);

/* Before the library's call, since another thread may get the handle at once. */
void note_window_freed(MPI_Win win, struct callsite freed, struct callsite created);

bool has_made_windows(void);

void note_finalized(struct callsite finalize);
