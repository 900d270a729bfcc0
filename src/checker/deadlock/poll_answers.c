#include "checker/deadlock/poll_answers.h"

#include "os/read_memory.h"
#include "state/types/cache.h"

static _Thread_local struct answer {
    struct polled_cell cell;
    struct callsite site;
    uintptr_t result;
} answer;

static void publish(struct poll *poll) {
    char bytes[sizeof answer.cell.value];
    if (answer.cell.size && read_memory(bytes, answer.result, (size_t)answer.cell.size))
        answer.cell.value = integer_at(bytes, answer.cell.size);
    else
        answer.cell.size = 0;
    known_recent_calls->awaits_result = false;
    pthread_mutex_lock(&poll->mutex);
    poll->cell = answer.cell;
    poll->site = answer.site.address;
    poll->call = answer.site.call;
    poll->is_wanted = false;
    pthread_mutex_unlock(&poll->mutex);
}

/* 0 unless the result could be one integer. */
static int size_of_value(const struct buffer *result) {
    const struct datatype *type = result->count == 1 ? datatype_find(result->type).type : NULL;
    return type && type->flat_size <= sizeof(int64_t) && !(type->flat_size & (type->flat_size - 1))
               ? (int)type->flat_size
               : 0;
}

void answer_poll(struct poll *poll, const struct call_context *call, struct callsite site,
                 bool is_complete) {
    const struct operation *operation = call->operation;
    const bool has_target = window_has_rank(call->window, operation->target);
    site.address = callsite_with_callers(site.address);
    answer =
        (struct answer){{call->window->handle, operation->displacement, .target = operation->target,
                         .size = has_target ? size_of_value(&operation->result) : 0},
                        site,
                        (uintptr_t)operation->result.address};
    if (is_complete || !answer.cell.size)
        publish(poll);
    else
        known_recent_calls->awaits_result = true;
}

void answer_poll_with_result(uintptr_t window, int target) {
    if (window == answer.cell.window && (target == ALL_TARGETS || target == answer.cell.target))
        publish(known_recent_calls->poll);
}
