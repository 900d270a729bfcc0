/* The race detector, as the rest of the back end sees it. It is an observer of calls, added only
 * if it is asked for, so the `rules` level pays nothing. */
#pragma once

#include "checker/races/accesses/recording.h"
#include "state/groups.h"
#include "wrappers/admission.h"
#include "wrappers/wrappers.h"
#include "checker/races/state.h"

#define DECLARE_RACING(name, arity) __typeof__(PMPI_##name) racing_##name;
#define DECLARE_UNTYPED(name, arity) word racing_##name(PARAMETERS(arity));
RACING_TYPED_CALLS(DECLARE_RACING)
RACING_UNTYPED_CALLS(DECLARE_UNTYPED)
#undef DECLARE_UNTYPED
#undef DECLARE_RACING

/* Puts the layer in front of `wrappers`, if the environment asks for it. */
void races_install(any_function wrappers[CALL_COUNT]);

/* Collective over job.everyone, at either end of the job. */
void races_start(void);
void races_end(void);

/* The level that this process can check, of the one that is asked for. */
enum check_level races_level_possible(enum check_level asked);

/* At the memory level. `fences` is for a call that makes stores visible, as MPI_Win_sync does. */
COLD void leave_program(bool fences);
COLD void return_to_program(bool fences);

INLINE bool enter_racing(bool fences) {
    if (++observer_depth == 1 && UNLIKELY(feed))
        leave_program(fences);
    return fences;
}

INLINE void leave_racing(const bool *fences) {
    if (UNLIKELY(feed) && observer_depth == 1)
        return_to_program(*fences);
    observer_depth--;
}

/* The first step of a wrapper. */
#define RACING_OR(plain_call) ENTER_OR(plain_call, false)
#define FENCING_OR(plain_call) ENTER_OR(plain_call, true)
#define ENTER_OR(plain_call, fences)                                                               \
    if (!load_relaxed(races.is_on))                                                                \
        return plain_call;                                                                         \
    __attribute__((cleanup(leave_racing))) const bool is_fence = enter_racing(fences)

