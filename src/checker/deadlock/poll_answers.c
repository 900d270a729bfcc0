#include "checker/deadlock/poll_answers.h"

#include "os/read_memory.h"
#include "state/types/cache.h"
#include "state/window_implementation.h"

/* The value is there only after a flush. One is added only in a loop that has flushes of its own,
 * and fetches from the same place as when it was last asked. */
static void read_value(struct polled_cell *cell, const struct call_context *call) {
    const struct buffer *result = &call->operation->result;
    const struct datatype *type = result->count == 1 ? datatype_find(result->type).type : NULL;
    struct window *window = call->window;
    char bytes[sizeof cell->value];
    if (!type || !type->flat_size || type->flat_size > sizeof bytes ||
        type->flat_size & (type->flat_size - 1) || !window_has_rank(window, cell->target) ||
        !lock_table_covers(&window->locks, cell->target))
        return;
    struct activity *activity = enter_access(call, cell->target);
    if (activity_leave(activity, window->implementation->flush(window, cell->target, false)) ||
        !read_memory(bytes, (uintptr_t)result->address, type->flat_size))
        return;
    cell->size = (int)type->flat_size;
    cell->value = integer_at(bytes, cell->size);
}

void answer_poll(struct poll *poll, const struct call_context *call, struct callsite site) {
    struct polled_cell cell = {call->window->handle, call->operation->displacement,
                               .target = call->operation->target};
    pthread_mutex_lock(&poll->mutex);
    const bool is_repeated = cells_are_in_one_place(&cell, &poll->cell);
    pthread_mutex_unlock(&poll->mutex);
    if (is_repeated)
        read_value(&cell, call);
    site.address = callsite_with_callers(site.address);
    pthread_mutex_lock(&poll->mutex);
    poll->cell = cell;
    poll->site = site.address;
    poll->call = site.call;
    poll->is_wanted = false;
    pthread_mutex_unlock(&poll->mutex);
}
