/* Flushes and MPI_Win_sync. */
#include "checker/access.h"
#include "wrappers/wrappers.h"

#define FLUSH_OF_ONE(name)                                                                         \
    static NOINLINE int examine_##name(int target, MPI_Win win) {                                  \
        struct guarded *window = find_window(win);                                                 \
        if (window)                                                                                \
            check_flush(&window->model, CALLSITE(CALL_##name), target_of(target));                 \
        return onward.name(target, win);                                                           \
    }                                                                                              \
    int wrap_##name(int target, MPI_Win win) {                                                     \
        struct guarded *window = peek_window(win);                                                 \
        if (LIKELY(window && flush_is_routine(&window->model, target)))                            \
            return onward.name(target, win);                                                       \
        return examine_##name(target, win);                                                        \
    }

#define FLUSH_OF_ALL(name)                                                                         \
    static NOINLINE int examine_##name(MPI_Win win) {                                              \
        struct guarded *window = find_window(win);                                                 \
        if (window)                                                                                \
            check_passive(&window->model, CALLSITE(CALL_##name));                                  \
        return onward.name(win);                                                                   \
    }                                                                                              \
    int wrap_##name(MPI_Win win) {                                                                 \
        struct guarded *window = peek_window(win);                                                 \
        if (LIKELY(window && lock_table_is_passive(&window->model.locks)))                         \
            return onward.name(win);                                                               \
        return examine_##name(win);                                                                \
    }

FLUSH_OF_ONE(Win_flush)
FLUSH_OF_ONE(Win_flush_local)
FLUSH_OF_ALL(Win_flush_all)
FLUSH_OF_ALL(Win_flush_local_all)
FLUSH_OF_ALL(Win_sync)
