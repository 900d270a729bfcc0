#include "checker/lifetime/released_buffers.h"

#include "checker/wording.h"
#include "common/unknown_calls.h"
#include "mpi/job.h"
#include "os/modules.h"
#include "report/describe.h"
#include "state/freed_memory.h"

#include <errno.h>

/* Goes through the places in `calls` of the pending operations. */
#define FOR_PENDING(place, recent)                                                                 \
    for (size_t place = next_pending(recent, 0); (place) < RECENT_CALLS_LENGTH;                    \
         (place) = next_pending(recent, (place) + 1))

static size_t next_pending(const struct recent_calls *recent, size_t place) {
    for (; place < RECENT_CALLS_LENGTH; place = (place | 63) + 1) {
        const uint64_t bits = recent->pending[place / 64] >> place % 64;
        if (bits)
            return place + (size_t)__builtin_ctzll(bits);
    }
    return RECENT_CALLS_LENGTH;
}

static void set_pending(struct recent_calls *recent, size_t place, bool is_pending) {
    uint64_t *bits = &recent->pending[place / 64];
    *bits = (*bits & ~(UINT64_C(1) << place % 64)) | (uint64_t)is_pending << place % 64;
}

/* Any wait or test is taken to complete any request. */
static bool may_complete(const struct recent_call *later, const struct recent_call *operation) {
    const enum call call = call_of_entry(later);
    const enum call_category category = call_table[call].category;
    if (category == CATEGORY_COMPLETION)
        return call_table[call_of_entry(operation)].request;
    if (load_relaxed(later->window) != load_relaxed(operation->window))
        return false;
    if (category == CATEGORY_FLUSH || category == CATEGORY_UNLOCK)
        return !call_table[call].target || target_of_entry(later) == target_of_entry(operation);
    return call == CALL_Win_fence || call == CALL_Win_complete || call == CALL_Win_free;
}

bool find_pending_operations(struct recent_calls *recent) {
    const uint64_t count = load_relaxed(recent->count);
    uint64_t number = recent->examined;
    if (count - number >= RECENT_CALLS_LENGTH)
        number = count - RECENT_CALLS_LENGTH;
    /* The entries of older operations have been used again. */
    for (uint64_t each = number; each < count; each++)
        set_pending(recent, each % RECENT_CALLS_LENGTH, false);
    for (; number < count; number++) {
        const struct recent_call *entry = &recent->calls[number % RECENT_CALLS_LENGTH];
        if (call_table[call_of_entry(entry)].category == CATEGORY_OPERATION)
            set_pending(recent, number % RECENT_CALLS_LENGTH, true);
        else
            FOR_PENDING(place, recent)
        set_pending(recent, place, !may_complete(entry, &recent->calls[place]));
    }
    recent->examined = count;
    return next_pending(recent, 0) < RECENT_CALLS_LENGTH;
}

/* By another thread, at whatever time, or by a call that is not intercepted. */
static bool may_have_completed_unseen(const struct recent_call *operation) {
    for (const struct recent_calls *other = all_recent_calls; other; other = other->next) {
        const uint64_t count = other == known_recent_calls ? 0 : load_relaxed(other->count);
        for (uint64_t place = 0; place < count; place++)
            if (count > RECENT_CALLS_LENGTH || may_complete(&other->calls[place], operation))
                return true;
    }
    return recent_calls_are_mixed || unknown_window_call();
}

static void report(struct callsite call, struct recent_call *operation, enum buffer_role role,
                   const char *hint, const char *what_happened) {
    const struct callsite issue = {callsite_of_past_call(operation->address), thread_id(),
                                   call_of_entry(operation)};
    const enum rule rule =
        role == RESULT_BUFFER ? RULE_RESULT_BUFFER_ACCESSED : RULE_ORIGIN_BUFFER_MODIFIED;
    const struct window *window = find_window(load_relaxed(operation->window));
    if (!window) /* Another thread has freed it. */
        return;
    buffer_note_reported(operation->buffers[role], REPORTED_ACCESSES_TOO);
    report_finding(WINDOW_FINDING(window, rule, call, .hint = hint,
                                  .related = {{"operation", "operation issued", issue}}),
                   "the %s buffer of a pending %s to rank %d %s %s",
                   role == RESULT_BUFFER ? "result" : "origin", call_name(issue.call),
                   target_of_entry(operation), what_happened, call_name(call.call));
    operation->buffers[role] = 0;
}

static const char *hint_for_release(struct callsite call) {
    if (python_place_at(site_place(call.address)))
        return "a temporary array ends as soon as nothing refers to it: keep the array in a "
               "variable until a flush, an unlock, the end of the epoch or a wait has completed "
               "the operation";
    if (callsite_is_in_fortran(call))
        return "for an expression or an array section with gaps, the compiler passes a temporary "
               "copy, which it frees as the call returns: pass a contiguous variable, and keep it "
               "until the operation has completed";
    return "MPI uses a buffer until a flush, an unlock, the end of the epoch or a wait has "
           "completed its operation: keep the memory until then";
}

static COLD void report_release_of(enum call call, struct recent_call *operation,
                                   enum buffer_role role) {
    if (description_is_borrowed() || may_have_completed_unseen(operation))
        return;
    const int saved_errno = errno;
    struct callsite site = CALLSITE(CALL_Free_mem);
    const void *line = callsite_is_in_mpi4py(operation->address) ? python_place_of_call() : NULL;
    site.address = line ? line : site.address;
    site.call = call;
    report(site, operation, role, hint_for_release(site), "is released by");
    errno = saved_errno;
}

void check_released_buffers(enum call call, uintptr_t first, size_t size) {
    struct recent_calls *recent = known_recent_calls;
    FOR_PENDING(place, recent)
    for (enum buffer_role role = 0; role < BUFFER_ROLES; role++)
        if (UNLIKELY(recent->calls[place].buffers[role] - first < size) &&
            recent->calls[place].buffers[role])
            report_release_of(call, &recent->calls[place], role);
}

struct outermost_frames {
    const void *addresses[2];
    bool has_signal;
};

static bool keep_outermost(const struct unwound *frame, void *context) {
    struct outermost_frames *frames = context;
    frames->addresses[0] = frames->addresses[1];
    frames->addresses[1] = frame->address;
    return frames->has_signal = frame->is_interrupted;
}

/* The stack of a coroutine or a signal handler may be a part of the thread's, with live frames
 * below it. Only the thread's own begins with two frames of which the second is the C library's. */
static NOINLINE bool is_on_first_stack(void) {
    struct outermost_frames frames = {0};
    unwind_here(__builtin_return_address(0), keep_outermost, &frames);
    return !frames.has_signal && frames.addresses[0] &&
           is_c_library(module_path(frames.addresses[0]));
}

void check_returned_frame(enum call call, const char *stack) {
    struct recent_calls *recent = known_recent_calls;
    struct recent_call *operation = recent->latest;
    if ((uintptr_t)stack > thread_stack_bounds().high)
        return;
    if (job.options.checks == CHECKS_OFF || may_have_completed_unseen(operation) ||
        !is_on_first_stack()) {
        recent->stack_floor = UINTPTR_MAX;
        return;
    }
    for (enum buffer_role role = 0; role < BUFFER_ROLES; role++)
        if (operation->buffers[role] - recent->stack_floor < (uintptr_t)stack - recent->stack_floor)
            report(CALLSITE(call), operation, role,
                   "a local variable ends with its function: complete the operation before that "
                   "returns, or use memory that lasts until it completes",
                   "is a local variable of a function that returned before");
}
