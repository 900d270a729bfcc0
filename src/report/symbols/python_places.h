/* The lines of a Python program that call MPI. A place's address stands in for a return address in
 * a call site, so whatever keeps or compares sites needs to know nothing of Python.
 *
 * We never take the GIL: its holder may be waiting for a lock of ours. Instead a thread notes its
 * place just before mpi4py releases the GIL. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Never changed or freed. */
struct python_place {
    _Atomic(void *) code; /* we keep a reference, so that no other code gets its address */
    int position;
    unsigned line;
    const char *file;
    const char *function;
    uint64_t file_hash;
};

/* Where this thread is, for as long as mpi4py has released its GIL; or NULL. */
PRELOADED_THREAD_LOCAL(_Atomic(const struct python_place *), python_released_at);

/* `inside` is an address in mpi4py's extension module. False if places cannot be known. */
bool python_places_follow(const void *inside);

/* The place of this thread's call from mpi4py, or NULL. */
const struct python_place *python_place_of_call(void);

/* NULL for a true return address. */
const struct python_place *python_place_at(const void *address);

/* A place that this process has been at: on that line, or else anywhere in that file; or NULL. */
const struct python_place *python_place_near(uint64_t file_hash, unsigned line);

/* Writes this thread's traceback as faulthandler does, if that can be done without the GIL. */
void python_dump_traceback(int fd);
