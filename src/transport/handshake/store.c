#include "transport/handshake/store.h"

#include "mpi/library.h"
#include "os/imports.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/object_writes.h"

#include <string.h>

static void hook_import(const struct object *object, const struct import *import, void *context) {
    const struct redirection *hook = context;
    if (*import->name == *hook->name && strcmp(import->name, hook->name) == 0)
        object_write_entry(object, import->entry, hook->to);
}

static bool hook_library(const struct object *object, void *hook) {
    if (object_holds(object, (const void *)library.Init) ||
        HAS_NAME_AMONG(object->info.dlpi_name, PMI_CALLER_MODULES))
        object_visit_imports(object, ALL_IMPORTS, hook_import, hook);
    return false;
}

void hook_library_call(const char *name, any_function hook) {
    objects_visit_relocated(hook_library, &(struct redirection){name, hook, NULL});
}
