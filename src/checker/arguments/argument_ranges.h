/* How ranks learn each other's sizes, units and info keys. */
#pragma once

#include "mpi/library.h"
#include "state/creation_arguments.h"

/* Collective. Where the ranks' extents differ and all have the memory, `table` is set to one from
 * malloc; otherwise to NULL. Returns whether every rank's extent is now known. */
bool terms_exchange(MPI_Comm comm, const struct terms *own, struct spread *spread,
                    struct extent **table);
