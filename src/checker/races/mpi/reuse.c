#include "checker/races/mpi/reuse.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/clock_channel.h"

#include <utlist.h>

static struct race_window *being_freed;

#define ALLOCATOR ((uintptr_t)&being_freed)

void reuse_begin_freeing(struct race_window *window) {
    if (being_freed) /* An error handler may have left an earlier attempt. */
        LL_DELETE2(being_freed, window, next_being_freed);
    LL_PREPEND2(being_freed, window, next_being_freed);
}

void reuse_end_freeing(struct thread_state *thread, struct race_window *window) {
    LL_DELETE2(being_freed, window, next_being_freed);
    if (thread_states.is_threaded)
        thread_release_to(thread, ALLOCATOR);
}

static bool is_still_being_freed(struct address_range memory) {
    const struct race_window *window = being_freed;
    while (window &&
           (window->common->flavor == FLAVOR_CREATE || !ranges_overlap(window->memory, memory)))
        window = window->next_being_freed;
    return window;
}

void reuse_take_over(struct thread_state *thread, struct address_range memory) {
    if (!thread_states.is_threaded)
        return;
    for (struct wait_timer timer = {0}; is_still_being_freed(memory);) {
        if (clock_channel_wait(&timer) > CLOCK_TIMEOUT) {
            thread_assume_order(thread);
            break;
        }
    }
    thread_acquire_from(thread, ALLOCATOR);
}

int observe_attachment(struct call_context *call) {
    struct race_window *window = race_window_of(call);
    const struct address_range memory =
        memory_at(ARGUMENT_OF(call, void *, base), ARGUMENT_OR(call, MPI_Aint, size, 0));
    if (thread_states.is_threaded && call->id == CALL_Win_detach) {
        thread_release_to(races_enter(), ALLOCATOR);
        if (feed)
            unwatch_attachment(window, memory.first);
        races_leave();
    }
    int error = call_proceed(call);
    if (thread_states.is_threaded && call->id == CALL_Win_attach && error == MPI_SUCCESS) {
        reuse_take_over(races_enter(), memory);
        if (feed && window)
            watch_range(window, window->common->rank, 0, memory);
        races_leave();
    }
    return error;
}
