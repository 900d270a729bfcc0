/* A payload that is published after its flag. */
#include "fault.h"

#include <unistd.h>

enum { ROOM = 4096, FLAG_BYTES = 8 };

/* Stores to a peer's part go to a buffer, as they do in a processor. */
static _Alignas(64) char buffered[ROOM];
static char *peers_part;

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base) {
    int error = PMPI_Win_shared_query(win, rank, size, unit, base);
    if (has_fault("late-store") && *size <= ROOM) {
        peers_part = *(char **)base;
        *(char **)base = buffered;
    }
    return error;
}

/* This sync drains the flag at once, and the rest only with the following flag. */
int MPI_Win_sync(MPI_Win win) {
    static char held[ROOM];
    if (peers_part && memcmp(peers_part, buffered, FLAG_BYTES) != 0) {
        memcpy(peers_part + FLAG_BYTES, held + FLAG_BYTES, ROOM - FLAG_BYTES);
        memcpy(held, buffered, ROOM);
        memcpy(peers_part, buffered, FLAG_BYTES);
    }
    return PMPI_Win_sync(win);
}

int MPI_Put(const void *data, int count, MPI_Datatype type, int target, MPI_Aint at,
            int target_count, MPI_Datatype target_type, MPI_Win win) {
    static char staged[2][ROOM];
    static int turn;
    if (has_fault("late-put")) { /* each put carries the data of the one before */
        memcpy(staged[turn], data, (size_t)count);
        turn = !turn;
        data = staged[turn];
    } else if (has_fault("one-staging-buffer")) { /* which all threads use without a lock */
        data = memcpy(staged[0], data, (size_t)count);
        usleep(2000);
    }
    return PMPI_Put(data, count, type, target, at, target_count, target_type, win);
}
