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

/* For a file with an array `hooks` of redirections, whose functions are called hook_NAME. */
#define HOOK_ID(name, ...) HOOK_##name,
#define HOOK_ENTRY(name, ...) {#name, (any_function)hook_##name, NULL},
#define TYPED_ORIGINAL(name) ((__typeof__(&(name)))hooks[HOOK_##name].original)
#define ORIGINAL(name, arity) PASS_TO(hooks[HOOK_##name].original, arity)

/* The definition that the program's calls of `name` reach, or NULL. */
any_function imports_definition(const char *name);

/* Sets each `original` to that definition. */
void imports_find_originals(struct redirection *list, size_t count);

/* The PLT of each covered object is patched. The other imports, whose patching takes a scan of the
 * code, are patched only in the program and in `caller`. */
struct import_scope {
    uint64_t since_loads; /* leaves out the objects from before modules_ever_loaded gave this */
    const void *caller;   /* an address in an object, or NULL */
    bool is_caller_only;
};

/* False if an object was still being loaded, so that this has to be tried again. */
bool imports_redirect_in(const struct redirection *list, size_t count, struct import_scope scope);

/* Covers all objects, unless none has been loaded since the last call with these arguments. */
void imports_redirect(const struct redirection *list, size_t count, const void *caller);
