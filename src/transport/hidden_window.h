/* Windows of the library's that the program does not see, through which we reach the memory of a
 * rank on another host while that is busy outside rmaguard.
 *
 * Each takes two of the 2,048 context ids that MPICH has for the program's communicators and
 * windows, so each serves many of the program's. All are in an epoch of MPI_Win_lock_all. */
#pragma once

#include "mpi/library.h"

#include <stdint.h>

struct hidden_window {
    MPI_Win win;
    MPI_Comm comm; /* MPICH would give `win`'s id to another window once this was freed. */
    void *memory;  /* zeroed at first */
    size_t size;
    /* Only for a dynamic window: */
    uint64_t members; /* the hash of their rank map */
    int id;           /* the same on all members, and not 0 */
    _Atomic int users;
    struct hidden_window *next;
};

/* Collective. Sets up a window of MPI_Win_allocate, whose displacements count bytes. False on all
 * ranks if it fails on any. */
bool hidden_window_allocate(struct hidden_window *window, MPI_Comm comm, size_t size);
void hidden_window_free(struct hidden_window *window);

/* Collective. Finds or makes the dynamic window that all with these members share, and which has
 * `size` bytes attached. NULL on all ranks if it fails on any. */
struct hidden_window *hidden_window_join(MPI_Comm comm, uint64_t members, size_t size);
void hidden_window_leave(struct hidden_window *window);

/* Collective over job.everyone, in MPI_Finalize. Frees the dynamic ones that are left. */
void hidden_windows_end(void);
