/* The order between a process's threads, from the calls that its objects import. */
#pragma once

/* Covers the objects that have come since the last call. `caller` is an address in one that uses
 * MPI, or NULL. */
void follow_threads(const void *caller);
