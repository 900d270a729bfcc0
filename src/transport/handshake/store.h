/* What the launchers' key-value stores have in common. A store tells which ranks run rmaguard, with
 * no message and no wait for a late rank.
 *
 * Each rank that does puts a key there before the barrier in the library's start. After that
 * barrier, a key that is missing will never come. No answer rests on a timeout, so two ranks always
 * agree on whether they talk to each other. */
#pragma once

#include "common/backend.h"

#include <stdbool.h>

#define PRESENCE_KEY "rmaguard"

enum publication {
    NO_STORE, /* that we know how to use; the same on all ranks */
    PUBLISHED,
    PUBLICATION_FAILED, /* so other ranks take this one for absent */
};

/* Points the MPI library's own calls of `name` at `hook`. */
void hook_library_call(const char *name, any_function hook);
