/* How ranks learn each other's sizes, units and info keys. */
#pragma once

#include "mpi/library.h"
#include "state/creation_arguments.h"

/* Collective. Where the ranks' extents differ and all have the memory, `table` is set to one from
 * malloc; otherwise to NULL. Returns whether every rank's extent is now known. */
bool arguments_exchange(MPI_Comm comm, const struct creation_arguments *own,
                        struct argument_ranges *ranges, struct extent **table);
