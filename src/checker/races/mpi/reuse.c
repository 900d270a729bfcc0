#include "checker/races/mpi/reuse.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/clock_channel.h"

static struct race_window *being_freed;

#define ALLOCATOR ((uintptr_t)&being_freed)

void reuse_begin_freeing(struct race_window *window) {
    if (window->is_being_freed) /* An error handler has left an earlier attempt. */
        return;
    window->is_being_freed = true;
    window->next_being_freed = being_freed;
    being_freed = window;
}

void reuse_end_freeing(struct thread_state *thread, struct race_window *window) {
    struct race_window **place = &being_freed;
    while (*place != window)
        place = &(*place)->next_being_freed;
    *place = window->next_being_freed;
    window->is_being_freed = false;
    if (thread_states.is_threaded)
        thread_release_to(thread, ALLOCATOR);
}

static bool is_still_being_freed(struct address_range memory) {
    const struct race_window *window = being_freed;
    while (window && !ranges_overlap(window->allocated, memory))
        window = window->next_being_freed;
    return window;
}

void reuse_take_over(struct thread_state *thread, struct address_range memory) {
    if (!thread_states.is_threaded)
        return;
    for (struct patience patience = {0}; is_still_being_freed(memory);) {
        if (clock_channel_wait(&patience) > MESSAGE_PATIENCE) {
            thread_assume_order(thread);
            break;
        }
    }
    thread_acquire_from(thread, ALLOCATOR);
}

int racing_Win_attach(MPI_Win win, void *base, MPI_Aint size) {
    RACING_OR(wrap_Win_attach(win, base, size));
    int error = wrap_Win_attach(win, base, size);
    if (error == MPI_SUCCESS && thread_states.is_threaded) {
        reuse_take_over(races_enter(), memory_at(base, size));
        struct race_window *window = race_window_of(win);
        if (feed && window)
            watch_attachment(window, memory_at(base, size));
        races_leave();
    }
    return error;
}

int racing_Win_detach(MPI_Win win, const void *base) {
    RACING_OR(wrap_Win_detach(win, base));
    if (thread_states.is_threaded) {
        thread_release_to(races_enter(), ALLOCATOR);
        if (feed)
            unwatch_attachment(race_window_of(win), (uintptr_t)base);
        races_leave();
    }
    return wrap_Win_detach(win, base);
}
