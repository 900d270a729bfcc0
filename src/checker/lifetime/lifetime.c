#include "checker/lifetime/lifetime.h"

#include "checker/wording.h"
#include "os/pages.h"
#include "state/requests.h"

#include <inttypes.h>

/* `window` may be NULL. `given` is the call that gave the memory, if that was an earlier one. */
static struct raw_finding memory_finding(const struct window *window, enum rule rule,
                                         struct callsite call, struct callsite given) {
    struct raw_finding raw =
        window ? *WINDOW_FINDING(window, rule, call) : *CALL_FINDING(rule, call);
    if (given.call == CALL_Win_attach)
        raw.related[0] = (struct related_call){"region", "region attached", given};
    return raw;
}

void check_window_memory(const struct window *window, struct callsite call, uintptr_t base,
                         int64_t size) {
    if (size <= 0 || pages_are_accessible(base, base + (uint64_t)size))
        return;
    struct raw_finding raw =
        memory_finding(window, RULE_WIN_MEMORY_INVALID, call, (struct callsite){0});
    raw.hint = hint_of_default_integer(call, size, INT32_MAX);
    if (base)
        report_finding(&raw, "%s is given %" PRId64 " bytes at %#" PRIxPTR ", not all accessible",
                       call_name(call.call), size, base);
    else
        report_finding(&raw, "%s is given %" PRId64 " bytes at NULL", call_name(call.call), size);
}

static const char *end_of(struct callsite given) {
    return given.call == CALL_Win_attach ? "MPI_Win_detach" : "MPI_Win_free";
}

bool report_release(const struct window *window, struct callsite call,
                    const struct region *region) {
    bool is_owned = region->given.call != CALL_Win_attach &&
                    call_without_large_count(region->given.call) != CALL_Win_create;
    struct raw_finding raw = memory_finding(
        window, is_owned ? RULE_WIN_MEMORY_OWNED : RULE_WIN_MEMORY_FREED, call, region->given);
    if (!is_owned && callsite_is_in_fortran(region->given))
        raw.hint_for_one_line =
            "the call was given the compiler's temporary copy of an array section or an "
            "expression, which "
            "is freed as the call returns: pass a contiguous array, such as the whole one";
    if (is_owned)
        report_finding(&raw, "%s releases the %" PRIu64 " bytes at %#" PRIx64 " that %s allocated",
                       call_name(call.call), region->end - region->first, region->first,
                       call_name(region->given.call));
    else
        report_finding(&raw,
                       "%s releases memory of a window (%" PRIu64 " bytes at %#" PRIx64
                       ") before its %s",
                       call_name(call.call), region->end - region->first, region->first,
                       end_of(region->given));
    return is_owned;
}

void check_stack_frames(struct window *window, struct callsite call) {
    uintptr_t memory = 0;
    for (struct callsite given; frame_guards_take_lost(&window->frame_guards, &memory, &given);) {
        struct raw_finding raw = memory_finding(window, RULE_WIN_MEMORY_FREED, call, given);
        raw.hint = "a local variable ends with its function: make the memory static, or take it "
                   "from MPI_Win_allocate or the heap";
        report_finding(&raw,
                       "the window's memory at %#" PRIxPTR
                       " is in the stack frame of a function that returned before %s",
                       memory, end_of(given));
    }
}

void report_invalid_window(struct callsite call, bool is_null, const struct freed_handle *entry) {
    struct raw_finding raw = {.rule = RULE_WIN_INVALID, .call = call};
    const char *handle = is_null ? "MPI_WIN_NULL" : "a handle that is no window";
    if (entry) {
        raw.related[0] = (struct related_call){"freed", "window freed", entry->freed};
        raw.window_created = entry->created;
        handle = "a window that has been freed";
    }
    report_finding(&raw, "%s is given %s", call_name(call.call), handle);
}

void note_leaked_window(const struct window *window) {
    const struct raw_finding raw = {
        .rule = RULE_WIN_LEAKED, .call = window->created, .window_name = window->name};
    if (*window->name)
        report_finding(&raw, "window \"%s\" from %s is never freed", window->name,
                       call_name(window->created.call));
    else
        report_finding(&raw, "a window from %s is never freed", call_name(window->created.call));
}

void report_abandoned_request(struct callsite call, struct callsite made) {
    report_finding(&(struct raw_finding){.rule = RULE_REQUEST_FREED,
                                         .grading = call.call == CALL_Cancel ? AS_ERROR : AS_RULED,
                                         .call = call,
                                         .related = {{"operation", "request made", made}}},
                   "%s on the request of %s, which only a wait or a test may end",
                   call_name(call.call), call_name(made.call));
}

void check_leftover_requests(void) {
    for (struct callsite made; (made = open_requests_take_leftover()).address;)
        report_finding(CALL_FINDING(RULE_REQUEST_LEAKED, made),
                       "the request of %s is never completed by a wait or test",
                       call_name(made.call));
}

void report_after_finalize(struct callsite call, struct callsite finalize) {
    report_finding(CALL_FINDING(RULE_CALL_AFTER_FINALIZE, call,
                                .related = {{"finalize", "MPI ended", finalize}}),
                   "%s after MPI_Finalize", call_name(call.call));
}
