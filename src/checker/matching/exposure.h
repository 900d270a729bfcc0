/* Finds a window that one rank has locked while another's post exposes it.
 *
 * On one host the locker reads the target's state from the node segment, when it locks and again
 * when it unlocks. Between hosts each side sends a notice that names its own epoch and the latest
 * that it has heard of from the other. A notice that names the reader's open epoch proves the
 * overlap, however long it took to come. Notices are sent for a window's first few epochs, and then
 * only while the other side keeps sending its own. Whatever takes or finds a sync state needs
 * sync_states_lock. */
#pragma once

#include "checker/matching/exposure_slots.h"
#include "checker/matching/sync_state.h"

/* False for nearly every window that is used with locks. */
INLINE bool locks_need_matching(const struct window *window) {
    return load_relaxed(*window->may_be_exposed);
}

/* After the library's post, and after its wait. */
void exposure_begin(struct sync_state *sync, struct callsite call, const struct members *origins);
void exposure_end(struct sync_state *sync);

/* Before the library's lock, and before its unlock. `target` may be ALL_TARGETS. */
void exposure_check_lock(struct sync_state *sync, struct callsite lock, int target);
void exposure_check_unlock(struct sync_state *sync, struct callsite lock, int target);

/* If the library refused the lock. */
void exposure_forget_lock(struct sync_state *sync, int target);

/* The window whose open epoch was the last to go without a notice, or 0. Needs no lock. */
INTERNAL _Atomic uint64_t unannounced_window;

/* Before a message or a collective call. An epoch that spans one is where an overlap is likeliest.
 */
void exposure_announce_late(void);

void read_notice(struct sync_state *sync, const struct matching_message *message);
