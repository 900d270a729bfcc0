/* Brings a completed access to the shadow of the rank whose memory it touched, and reports what it
 * meets. On a window of one host its origin does that; otherwise it is sent to that rank. */
#pragma once

#include "checker/races/mpi/window.h"

/* False if there is no memory. */
bool delivery_start(bool sees_memory);

void deliver(struct race_window *window, const struct target *target,
             const struct completed_access *access);

void deliver_from_afar(const struct completed_access *access);

/* For a buffer that lies in window memory. */
void deliver_to_own_memory(struct race_window *window, struct completed_access *access);

/* Compares a buffer with this process's others. */
void deliver_to_buffers(struct race_window *window, const struct completed_access *access);

/* Once none is pending, those that were can meet no other. */
void delivery_forget_buffers(void);

/* The memory level compares buffers with the program's accesses too. This takes either, and returns
 * whether it has met a race. */
bool deliver_to_accesses(const struct completed_access *access);

/* By another thread of the program, and not known to be before the strand. */
bool delivery_has_unordered_store(const struct thread_state *thread, struct address_range bytes);
void delivery_forget_accesses(struct address_range bytes);

/* Where the accesses through that window to this rank's memory are. */
const struct shadow *delivery_own_shadow(const struct race_window *window);

/* For a window that its ranks have freed. Its accesses stay if another window has that memory. */
void delivery_forget_window(const struct race_window *window);

/* After a meeting that has settled all accesses: frees this rank's records of a large epoch. */
void delivery_retire(void);

/* Tells the user, once, that an access was dropped for want of memory. */
COLD void note_forgetting(const struct access_record *record);

#define FORGET_AT(code)                                                                            \
    note_forgetting(&(struct access_record){.access_class.rank = job.rank, .site = (code)})
