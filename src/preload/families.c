#include "preload/families.h"

#include "os/module_kinds.h"
#include "os/modules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#define ABI_ENTRY(...) {__VA_ARGS__},
static const struct {
    const char *family, *symbol, *usual_file;
} known_abis[] = {MPI_ABIS(ABI_ENTRY)};

/* A family's back end fits a library whose symbols and file name both say so. */
bool family_find_backend(const void *inside, const char *folder, char *text, size_t size) {
    const char *file = inside ? base_name(module_path(inside)) : NULL;
    for (size_t i = 0; file && i < COUNT_OF(known_abis); i++) {
        const char *family = known_abis[i].family;
        if (!module_symbol(inside, known_abis[i].symbol))
            continue;
        snprintf(text, size, "%s/backend-%s-%s.so", folder, family, file);
        if (access(text, F_OK) == 0)
            return true;
        if (fnmatch(known_abis[i].usual_file, file, 0) != 0)
            continue;
        snprintf(text, size, "%s/backend-%s.so", folder, family);
        if (access(text, F_OK) == 0)
            return true;
        snprintf(text, size, "this build has none for %s", family);
        return false;
    }
    snprintf(text, size,
             "its ABI is not known to be MPICH's, Open MPI's or the standard's, and none was "
             "built with its own mpicc");
    return false;
}
