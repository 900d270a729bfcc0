/* The key-value store of a launcher that speaks PMI 1 or 2, on the socket PMI_FD or on the
 * library's connection to PMI_PORT: Hydra, Intel's, Slurm's pmi2 plug-in.
 *
 * A launcher takes one client for each rank, and Slurm takes one `init`. So a thread relays the
 * library's own requests while it starts, and adds our key just before its first barrier.
 *
 * MPICH 5 makes none on one host, where it synchronises through shared memory. A name among the
 * abstract Unix sockets then stands in for the key. It gets no message, and dies with its rank. */
#pragma once

#include "transport/handshake/store.h"

/* Around the library's start. */
void pmi_store_begin(void);
enum publication pmi_store_end(void);

/* Only once our key is published, and while the library makes no request. */
bool pmi_store_has(int rank);

/* Once no other rank will ask about this one any more. */
void pmi_store_release(void);
