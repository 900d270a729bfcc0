/* Brings a completed access to the shadow of the rank whose memory it touched, and reports its
 * races. On a window of one host its origin does that; otherwise it is sent to that rank. */
#pragma once

#include "checker/races/mpi/window.h"

/* False if there is no memory. */
bool delivery_start(void);

void deliver(struct race_window *window, const struct target *target,
             const struct completed_access *access);

void deliver_remote_access(const struct completed_access *access);

/* For a buffer that lies in window memory. `window` is its operation's, or NULL. */
void deliver_to_own_memory(struct race_window *window, struct completed_access *access);

/* Compares a buffer with this process's others. Returns whether there was a race. */
bool deliver_to_buffers(struct race_window *window, const struct completed_access *access);

/* For when no buffer is pending: those that were can meet no other. */
void delivery_forget_buffers(void);

/* Whether a watchpoint has seen an access to a buffer, since the last time that none was pending.
 */
INTERNAL bool has_sampled_buffers;

/* Compares a buffer with the program's accesses, or one of those with the
 * buffers. Returns whether there was a race. */
bool deliver_to_accesses(const struct completed_access *access);

/* Whether another thread has stored to `bytes`, and that is not known to be before `thread`. Joins
 * what that thread knew then into `known`, which may be NULL. */
bool delivery_has_unordered_store(const struct thread_state *thread, struct address_range bytes,
                                  tick *known);

/* The same question for the window memory of a target on this host. */
bool delivery_target_has_store(const struct thread_state *thread, const struct target *target,
                               struct address_range bytes);

void delivery_forget_accesses(struct address_range bytes);

/* Where the accesses through that window to this rank's memory are. */
const struct shadow *delivery_own_shadow(const struct race_window *window);
const struct shadow *delivery_shadow_for(bool spans_hosts);

/* For a window that its ranks have freed. Its accesses stay if another window has that memory. */
void delivery_forget_window(const struct race_window *window);

/* After a clock exchange that has settled all accesses: frees the records of a large epoch. */
void delivery_retire(void);
INTERNAL void (*before_records_retire)(void); /* or NULL */

/* Tells the user, once, that an access was dropped for want of memory. */
COLD void note_forgetting(const struct access_record *record);

#define FORGET_AT(code)                                                                            \
    note_forgetting(&(struct access_record){.access_class.rank = job.rank, .site = (code)})
