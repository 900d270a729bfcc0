/* A preload that gives a sound library the one fault that TEST_FAULT names. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool has_fault(const char *name) {
    const char *chosen = getenv("TEST_FAULT");
    return chosen && strcmp(chosen, name) == 0;
}

/* For a fault of the shared-memory transport, which goes away with the setting that ends that. */
static inline bool has_local_fault(const char *name) {
    const char *transports = getenv("OMPI_MCA_btl");
    bool is_off = getenv("MPIR_CVAR_NOLOCAL") || (transports && !strstr(transports, "vader"));
    return has_fault(name) && !is_off;
}
