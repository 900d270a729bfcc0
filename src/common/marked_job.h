/* Whether this process belongs to a job whose launcher has left a mark in the run's folder. */
#pragma once

#include "common/options.h"

#include <stdlib.h>

/* Hydra and Open MPI may pass on none of our variables, but always their own. */
static inline bool is_in_marked_job(void) {
    return getenv(LAUNCHER_VARIABLE) || getenv("MPI_LOCALRANKID") || getenv("OMPI_COMM_WORLD_SIZE");
}
