/* Points the loaded objects' calls of a function at another, through their import tables.
 *
 * Exporting the name would do that too, but for every process that has the preload; and UCX, which
 * patches the code of whichever munmap it finds, would then miss the C library's own calls. */
#pragma once

#include "util/words.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct redirection {
    const char *name;
    any_function to;
    any_function original; /* the definition that the program gets; NULL to leave the name alone */
};

/* For a file's array `hooks` of those, whose functions are called hook_NAME. */
#define HOOK_ID(name, ...) HOOK_##name,
#define HOOK_ENTRY(name, ...) {#name, (any_function)hook_##name, NULL},
#define ORIGINAL(name, arity) PASS_TO(hooks[HOOK_##name].original, arity)

/* NULL if there is none. */
any_function imports_definition(const char *name);

/* Covers all objects, if one has come since the last call. `caller` is an address in one that is
 * worth a closer look, as the program is. */
void imports_redirect(const struct redirection *list, size_t count, const void *caller);

/* Covers only the object that holds `inside`. False if that has to be tried again. */
bool imports_redirect_one(const struct redirection *list, size_t count, const void *inside);

struct imports_progress {
    _Atomic uint64_t loads;
};

/* For use after every load: reads only the objects that `progress`, zero at first, has not seen. */
void imports_redirect_new(const struct redirection *list, size_t count,
                          struct imports_progress *progress);
