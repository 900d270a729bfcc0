#include "checker/lifetime/lifetime.h"

#include "checker/wording.h"
#include "os/pages.h"
#include "state/open_requests.h"

#include <inttypes.h>

void check_window_memory(const struct window *window, struct callsite call, uintptr_t base,
                         int64_t size) {
    if (size <= 0 || pages_are_accessible(base, base + (uint64_t)size))
        return;
    struct alarm alarm = {.rule = RULE_WIN_MEMORY_INVALID, .call = call};
    if (window)
        alarm = *WINDOW_ALARM(window, RULE_WIN_MEMORY_INVALID, call);
    if (base)
        alarm_raise(&alarm, "%s is given %" PRId64 " bytes at %#" PRIxPTR ", not all accessible",
                    call_name(call.call), size, base);
    else
        alarm_raise(&alarm, "%s is given %" PRId64 " bytes at NULL", call_name(call.call), size);
}

static const char *end_of(struct callsite given) {
    return given.call == CALL_Win_attach ? "MPI_Win_detach" : "MPI_Win_free";
}

static struct alarm memory_alarm(const struct window *window, enum rule rule, struct callsite call,
                                 struct callsite given) {
    struct alarm alarm = {rule, .call = call};
    if (window)
        alarm = *WINDOW_ALARM(window, rule, call);
    if (given.call == CALL_Win_attach)
        alarm.mentions[0] = (struct mention){"region", "region attached", given};
    return alarm;
}

bool report_release(const struct window *window, struct callsite call,
                    const struct region *region) {
    bool is_owned = region->given.call != CALL_Win_attach &&
                    call_without_large_count(region->given.call) != CALL_Win_create;
    struct alarm alarm = memory_alarm(
        window, is_owned ? RULE_WIN_MEMORY_OWNED : RULE_WIN_MEMORY_FREED, call, region->given);
    const void *stack[MAX_STACK];
    for (size_t i = callsite_stack(call, stack, MAX_STACK); i-- > 0;)
        alarm.callers = hash_mix(alarm.callers, (uintptr_t)stack[i]);
    if (is_owned)
        alarm_raise(&alarm, "%s releases the %" PRIu64 " bytes at %#" PRIx64 " that %s allocated",
                    call_name(call.call), region->end - region->first, region->first,
                    call_name(region->given.call));
    else
        alarm_raise(&alarm,
                    "%s releases memory of a window (%" PRIu64 " bytes at %#" PRIx64
                    ") before its %s",
                    call_name(call.call), region->end - region->first, region->first,
                    end_of(region->given));
    return is_owned;
}

void check_stack_frames(struct window *window, struct callsite call) {
    uintptr_t memory = 0;
    for (struct callsite given; anchors_take_lost(&window->anchors, &memory, &given);) {
        struct alarm alarm = memory_alarm(window, RULE_WIN_MEMORY_FREED, call, given);
        alarm.hint = "a local variable ends with its function: make the memory static, or take it "
                     "from MPI_Win_allocate or the heap";
        alarm_raise(&alarm,
                    "the window's memory at %#" PRIxPTR
                    " is in the stack frame of a function that returned before %s",
                    memory, end_of(given));
    }
}

void report_invalid_window(struct callsite call, bool is_null, const struct grave *grave) {
    struct alarm alarm = {.rule = RULE_WIN_INVALID, .call = call};
    const char *handle = is_null ? "MPI_WIN_NULL" : "a handle that is no window";
    if (grave) {
        alarm.mentions[0] = (struct mention){"freed", "window freed", grave->freed};
        alarm.window_created = grave->created;
        handle = "a window that has been freed";
    }
    alarm_raise(&alarm, "%s is given %s", call_name(call.call), handle);
}

void note_leaked_window(const struct window *window) {
    const struct alarm alarm = {
        .rule = RULE_WIN_LEAKED, .call = window->created, .window_name = window->name};
    if (*window->name)
        alarm_raise(&alarm, "window \"%s\" from %s is never freed", window->name,
                    call_name(window->created.call));
    else
        alarm_raise(&alarm, "a window from %s is never freed", call_name(window->created.call));
}

void report_abandoned_request(struct callsite call, struct callsite made) {
    alarm_raise(&(struct alarm){.rule = RULE_REQUEST_FREED,
                                .grading = call.call == CALL_Cancel ? AS_ERROR : AS_RULED,
                                .call = call,
                                .mentions = {{"operation", "request made", made}}},
                "%s on the request of %s", call_name(call.call), call_name(made.call));
}

void check_leftover_requests(void) {
    for (struct callsite made; (made = open_requests_take_leftover()).address;)
        alarm_raise(&(struct alarm){.rule = RULE_REQUEST_LEAKED, .call = made},
                    "the request of %s is never completed by a wait or test", call_name(made.call));
}

void report_after_finalize(struct callsite call, struct callsite finalize) {
    alarm_raise(&(struct alarm){.rule = RULE_CALL_AFTER_FINALIZE,
                                .call = call,
                                .mentions = {{"finalize", "MPI ended", finalize}}},
                "%s after MPI_Finalize", call_name(call.call));
}
