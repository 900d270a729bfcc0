/* The modules that sites are in, remembered beyond their unloading.
 *
 * A plug-in may land where an unloaded one was. So a site in a plug-in carries its module's number
 * in the top bits of its address, and whatever keeps or compares sites tells the two apart. An
 * address with no number is of the module that is there now. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>
#include <stdint.h>

struct code_module {
    uint64_t identity; /* a hash of its path, place and build */
    uintptr_t bias;
    bool is_plugin;  /* not loaded with the program, so it may go away */
    bool is_binding; /* a language binding of MPI's, or rmaguard */
    bool is_mpi4py;
    bool calls_from_fortran;
    uintptr_t cxx_first; /* These two enclose its functions of MPI's C++ bindings. */
    uintptr_t cxx_end;
    struct debug_session *session; /* for symbols.c */
    char name[256];
};

enum { MODULE_NUMBER_SHIFT = 48 };

/* Where the site's code is, or was. */
INLINE const void *site_code(const void *site) {
    return (const void *)((uintptr_t)site & (((uintptr_t)1 << MODULE_NUMBER_SHIFT) - 1));
}

/* NULL if the site is in no module. Walks the loaded objects, unless the site has a number. */
struct code_module *code_module_of(const void *site);

/* The site that stands for an address of that module, which may be NULL. */
const void *site_in_module(const struct code_module *module, const void *code);

bool site_is_unloaded(const void *site);

/* Whether the symbol, which may be NULL, is of namespace MPI. */
bool is_cxx_binding(const char *symbol);

/* The count grows before an address gets a new owner. Cheap, but for the first time after a load.
 */
uint64_t modules_ever_unloaded(void);
