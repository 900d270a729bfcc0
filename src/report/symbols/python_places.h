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

/* Never freed. */
struct python_place {
    _Atomic(void *) code; /* we keep a reference, so that no other code gets its address */
    int position;
    unsigned line;
    const char *file;
    const char *function;
    uint32_t file_hash;
    _Atomic uint32_t calls;   /* that have kept their stacks */
    _Atomic bool is_at_fault; /* so all its calls do */
};

/* Where this thread is, for as long as mpi4py has released its GIL; or NULL. */
PRELOADED_THREAD_LOCAL(_Atomic(const void *), python_released_at);

/* Called with the GIL, just before mpi4py releases it. May be NULL. */
INTERNAL void (*python_before_call)(void);

/* `inside` is an address in mpi4py's extension module. False if places cannot be known. */
bool python_places_follow(const void *inside);

/* The site of this thread's call from mpi4py, or NULL. */
const void *python_place_of_call(void);

/* The site of a traced frame, or for NULL that of the MPI call in progress. NULL if there is none.
 * Needs the GIL. */
const void *python_site_of(void *frame);

/* From now on, all calls from the place keep their stacks. */
void python_place_keep_stacks(const void *place);

/* NULL for a true return address. */
const struct python_place *python_place_at(const void *address);

/* A place that this process has been at: on that line, or else anywhere in that file; or NULL. */
const struct python_place *python_place_near(uint32_t file_hash, unsigned line);

/* Writes this thread's traceback as faulthandler does, if that can be done without the GIL. */
void python_dump_traceback(int fd);
