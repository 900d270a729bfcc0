/* The hidden dynamic window through which other hosts read directories.
 *
 * All windows with the same members share one, since each takes two of the 2,048 context ids that
 * MPICH has for the program's communicators and windows. */
#pragma once

#include "mpi/library.h"

#include <stdint.h>

struct hidden_window {
    MPI_Win win;
    MPI_Comm comm; /* MPICH would give `win`'s id to another window once this was freed. */
    void *memory;  /* attached, and zeroed at first */
    size_t size;
    uint64_t members; /* the hash of their roster */
    int id;           /* the same on all members */
    _Atomic int users;
    struct hidden_window *next;
};

/* Collective. NULL on all ranks if it fails on any. */
struct hidden_window *hidden_window_join(MPI_Comm comm, size_t size);

/* Collective. */
void hidden_window_leave(struct hidden_window *window);

/* Collective over job.everyone, in MPI_Finalize. */
void hidden_windows_end(void);
