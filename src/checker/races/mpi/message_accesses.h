/* The buffers of messages and collective calls, as accesses. They are compared with operations on
 * window memory and with the buffers of operations, never with each other. */
#pragma once

#include "checker/races/mpi/window.h"
#include "state/message_buffers.h"

/* The buffers of one nonblocking call or persistent request. */
struct message_access;

/* Until there is a window, the functions below need not be called. */
INLINE bool messages_are_accesses(void) {
    return load_relaxed(races.windows);
}

/* The functions up to message_access_end take the race lock themselves.
 *
 * For a blocking call: what it sends is read before its clock leaves, and what it receives is
 * written after the senders' clocks have come. `status`, unless NULL, tells how much was received.
 */
void note_blocking_access(const struct call_context *call, const struct comm *comm,
                          enum direction direction, const MPI_Status *status);

/* NULL if the call has no buffers, which the next four accept. */
struct message_access *message_access_describe(const struct call_context *call,
                                               const struct comm *comm);

/* For each start of a persistent request. */
struct message_access *message_access_copy(const struct message_access *model);

/* For one that has not begun. */
void message_access_free(struct message_access *access);

/* The access is pending from now on. Returns it. */
struct message_access *message_access_begin(struct message_access *access, struct callsite call);

/* Needs the race lock, as the rest does, and frees the access. `completion` has no address if its
 * end will not be seen. */
void message_access_end(struct message_access *access, struct callsite completion);

/* Before that memory leaves its window: compares the pending messages in it while that can be done.
 */
void message_accesses_leave(struct address_range memory, struct callsite call);

INTERNAL size_t pending_messages;

/* For an operation's buffer, as that is issued. */
void compare_with_pending_messages(const struct race_window *window, const struct pending *buffer);
