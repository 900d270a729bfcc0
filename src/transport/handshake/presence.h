/* Tells which ranks run rmaguard, with no message and no wait for a late rank.
 *
 * Each rank that does puts a key into the launcher's store before the barrier in the library's
 * start. After that barrier, a key that is missing will never come. No answer rests on a
 * timeout, so two ranks always agree on whether they talk to each other. */
#pragma once

#include "common/backend.h"

#include <stdbool.h>

#define PRESENCE_KEY "rmaguard"

enum publication {
    NO_STORE, /* that we know how to use; the same on all ranks */
    PUBLISHED,
    PUBLICATION_FAILED, /* so other ranks take this one for absent */
};

/* Around each call that may start the library. The end needs what the beginning returned. */
bool presence_begin(void);
void presence_end(bool has_begun);

/* For the stores: points the library's own calls of `name` at `hook`. */
void presence_hook(const char *name, any_function hook);

enum publication presence_publication(void);

/* Right after MPI_Init, if PUBLISHED. */
bool rank_is_present(int rank);

/* Once no other rank will ask about this one. */
void presence_withdraw(void);
