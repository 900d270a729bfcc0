#include "transport/handshake/store.h"

#include "mpi/library.h"
#include "os/modules.h"
#include "os/object_writes.h"

#include <string.h>

struct hook {
    const char *name;
    any_function to;
};

static void hook_import(const struct object *object, const struct import *import, void *context) {
    const struct hook *hook = context;
    if (strcmp(import->name, hook->name) == 0)
        object_write_entry(object, import->entry, hook->to);
}

static bool hook_library(const struct object *object, void *hook) {
    static const char *const parts[] = {"libpmi.so", "libopen-pal", "mca_"};
    if (object_holds(object, (const void *)library.Init) ||
        has_name_among(object->info.dlpi_name, parts, COUNT_OF(parts))) {
        object_visit_imports(object, true, hook_import, hook);
        object_visit_imports(object, false, hook_import, hook);
    }
    return false;
}

void hook_library_call(const char *name, any_function hook) {
    objects_visit_relocated(hook_library, &(struct hook){name, hook});
}
