#include "wrappers/shortcuts.h"

#include "checker/arguments/fast_path.h"
#include "checker/arguments/operation.h"
#include "checker/epochs/access.h"
#include "fixups/locks/serialiser.h"
#include "fixups/window/one_host.h"
#include "fixups/window/operations.h"
#include "mpi/progress.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

/* The windows from INLINE_DIRECT on, as far as memory has lasted. */
static struct handle_map direct_windows;

/* NULL also where note_call would have more to do than add_recent. */
INLINE struct window *direct_window_of(const struct call_context *call) {
    if (UNLIKELY(!known_recent_calls || buffer_is_below(known_recent_calls, __builtin_dwarf_cfa())))
        return NULL;
    struct window *window =
        handle_map_peek(&direct_windows, (uintptr_t)ARGUMENT_OF(call, MPI_Win, window));
    return window && LIKELY(thread_may_call()) ? window : NULL;
}

INLINE struct recent_call *add_recent(const struct call_context *call, const void *caller,
                                      int target) {
    return recent_calls_add(known_recent_calls, call->id, caller,
                            (uintptr_t)ARGUMENT_OF(call, MPI_Win, window), target);
}

/* The tests are those of the wrapper's own fast path. */
INLINE bool has_operated(const struct call_context *call, const void *caller) {
    const struct operation operation = operation_of(call);
    if (!has_one_type(&operation))
        return false;
    struct window *window = direct_window_of(call);
    if (!window || UNLIKELY(!operation_is_in_epoch(window, operation.target, false)) ||
        UNLIKELY(!caller_is_cached(caller)))
        return false;
    const struct datatype *type = valid_flat_type(window, &operation);
    struct shared_window *shared = window->shared;
    struct place place;
    if (UNLIKELY(!type) || UNLIKELY(!shared_locate(shared, &operation, type, &place)) ||
        UNLIKELY(!is_known_to_go_directly(shared, &operation)))
        return false;
    uintptr_t *buffers = add_recent(call, caller, operation.target)->buffers;
    if (operation_sends(&operation) && place.bytes)
        buffers[ORIGIN_BUFFER] = (uintptr_t)operation.origin.address;
    if (operation_fetches(&operation) && place.bytes)
        buffers[RESULT_BUFFER] = (uintptr_t)operation.result.address;
    shared_move(shared, &operation, type, place);
    return true;
}

INLINE bool has_flushed(const struct call_context *call, const void *caller) {
    struct window *window = direct_window_of(call);
    int target = ARGUMENT_OR(call, int, target, NO_TARGET);
    if (!window || window->inline_path != INLINE_ONE_HOST || UNLIKELY(has_delegated(window)) ||
        UNLIKELY(HAS_ROLE(call, target) ? !flush_is_in_epoch(window, call->id, target)
                                        : !lock_table_is_passive(&window->locks)))
        return false;
    add_recent(call, caller, target);
    if (INFO_OF(call)->is_local)
        observe_direct_access();
    else
        complete_direct_access();
    return true;
}

/* For a lock or unlock of one target on one host. Enters the lock table's mutex, if no other thread
 * has ever used that: none can then be waiting in the serialiser. */
INLINE struct lock_slot *enter_slot(struct window *window, int target, uint32_t thread) {
    if (window->inline_path != INLINE_ONE_HOST || UNLIKELY(!window_has_rank(window, target)) ||
        UNLIKELY(locks_need_matching(window)) || UNLIKELY(!thread))
        return NULL;
    struct lock_slot *slot = lock_slot_of_rank(&window->locks, target);
    return LIKELY(slot) && biased_lock_enter_as_owner(&window->locks.mutex, thread) ? slot : NULL;
}

INLINE bool has_locked(const struct call_context *call, const void *caller) {
    int type = ARGUMENT_OF(call, int, lock_type);
    const struct lock_request request = {ARGUMENT_OF(call, int, target), type == MPI_LOCK_EXCLUSIVE,
                                         .site = {caller, known_thread_id, call->id}};
    struct window *window = direct_window_of(call);
    if (!window || ARGUMENT_OF(call, int, assertion) ||
        UNLIKELY(!request.exclusive && type != MPI_LOCK_SHARED) ||
        UNLIKELY(load_relaxed(window->needs_full_checks) || !window_is_inactive(window)) ||
        UNLIKELY(!window->serialiser || !is_known_program_site(caller) || !history_is_ready()))
        return false;
    struct lock_slot *slot = enter_slot(window, request.target, request.site.thread);
    if (UNLIKELY(!slot))
        return false;
    bool is_granted =
        serialiser_may_open(window->serialiser, &window->locks, slot, &request) &&
        try_lock_segment(&window->shared->segments[request.target], request.exclusive, false);
    if (LIKELY(is_granted)) {
        serialiser_begin_opening(slot, &request);
        lock_slot_add(&window->locks, slot, (struct hold){.site = request.site});
        store_relaxed(slot->epoch.phase, PHASE_OPEN);
        add_recent(call, caller, request.target);
        history_add_when_ready(call->id, caller, window->key, request.target);
    }
    biased_lock_leave(&window->locks.mutex.owner_is_inside);
    return is_granted;
}

INLINE bool has_unlocked(const struct call_context *call, const void *caller) {
    int target = ARGUMENT_OF(call, int, target);
    struct window *window = direct_window_of(call);
    if (!window || UNLIKELY(has_delegated(window) || !history_is_ready()))
        return false;
    struct lock_slot *slot = enter_slot(window, target, known_thread_id);
    if (UNLIKELY(!slot))
        return false;
    bool is_held = serialiser_may_close(slot);
    if (LIKELY(is_held)) {
        add_recent(call, caller, target);
        history_add_when_ready(call->id, NULL, window->key, target);
        lock_slot_pop(&window->locks, slot);
        complete_direct_access();
        unlock_segment(&window->shared->segments[target]);
        store_relaxed(slot->epoch.phase, PHASE_CLOSED);
    }
    biased_lock_leave(&window->locks.mutex.owner_is_inside);
    return is_held;
}

#define DONE(step, name, ...) step(CALL_CONTEXT(name, __VA_ARGS__), __builtin_return_address(0))

static int shortcut_Put(PARAMETERS(8)) {
    return DONE(has_operated, Put, ARGUMENTS(8)) ? MPI_SUCCESS : wrap_Put(ARGUMENTS(8));
}

static int shortcut_Get(PARAMETERS(8)) {
    return DONE(has_operated, Get, ARGUMENTS(8)) ? MPI_SUCCESS : wrap_Get(ARGUMENTS(8));
}

static int shortcut_Accumulate(PARAMETERS(9)) {
    return DONE(has_operated, Accumulate, ARGUMENTS(9)) ? MPI_SUCCESS
                                                        : wrap_Accumulate(ARGUMENTS(9));
}

static int shortcut_Fetch_and_op(PARAMETERS(7)) {
    return DONE(has_operated, Fetch_and_op, ARGUMENTS(7)) ? MPI_SUCCESS
                                                          : wrap_Fetch_and_op(ARGUMENTS(7));
}

static int shortcut_Win_flush(int target, MPI_Win win) {
    return DONE(has_flushed, Win_flush, target, win) ? progress_now_and_then()
                                                     : wrap_Win_flush(target, win);
}

static int shortcut_Win_flush_local(int target, MPI_Win win) {
    return DONE(has_flushed, Win_flush_local, target, win) ? progress_now_and_then()
                                                           : wrap_Win_flush_local(target, win);
}

static int shortcut_Win_flush_all(MPI_Win win) {
    return DONE(has_flushed, Win_flush_all, win) ? progress_now_and_then()
                                                 : wrap_Win_flush_all(win);
}

static int shortcut_Win_sync(MPI_Win win) {
    return DONE(has_flushed, Win_sync, win) ? progress_now_and_then() : wrap_Win_sync(win);
}

static int shortcut_Win_lock(int type, int target, int assertion, MPI_Win win) {
    return DONE(has_locked, Win_lock, type, target, assertion, win)
               ? MPI_SUCCESS
               : wrap_Win_lock(type, target, assertion, win);
}

static int shortcut_Win_unlock(int target, MPI_Win win) {
    return DONE(has_unlocked, Win_unlock, target, win) ? progress_now_and_then()
                                                       : wrap_Win_unlock(target, win);
}

static rerouter *reroute;

void shortcuts_prepare(const struct loader *loader) {
    reroute = loader->reroute;
}

#define INSTALL(name) reroute(CALL_##name, (any_function)wrap_##name, (any_function)shortcut_##name)

static void install(void) {
    INSTALL(Put);
    INSTALL(Get);
    INSTALL(Accumulate);
    INSTALL(Fetch_and_op);
    INSTALL(Win_flush);
    INSTALL(Win_flush_local);
    INSTALL(Win_flush_all);
    INSTALL(Win_sync);
    INSTALL(Win_lock);
    INSTALL(Win_unlock);
}

void shortcuts_add(struct window *window) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (window->inline_path >= INLINE_DIRECT && !observer_count &&
        handle_map_insert(&direct_windows, window->handle, window))
        pthread_once(&once, install);
}

void shortcuts_remove(const struct window *window) {
    if (window->inline_path >= INLINE_DIRECT)
        handle_map_remove(&direct_windows, window->handle, window);
}
