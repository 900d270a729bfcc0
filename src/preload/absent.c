#include "preload/absent.h"

#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/exports.h"

#include <stddef.h>

static const void *const in_loader = &in_loader;

static void clear_reference(const struct object *object, const struct import *import,
                            void *unused) {
    (void)unused;
    if (import->is_weak && has_mpi_prefix(import->name) &&
        same_module((const void *)*import->entry, in_loader) && !next_symbol(import->name))
        object_write_entry(object, import->entry, NULL);
}

static bool clear_references_of(const struct object *object, void *unused) {
    if (!object_holds(object, in_loader))
        object_visit_imports(object, false, clear_reference, unused);
    return false;
}

void absent_clear_references(void) {
    objects_visit_relocated(clear_references_of, NULL);
}

static bool hide_exports_of(const struct object *object, void *unused) {
    (void)unused;
    if (!object_holds(object, in_loader))
        return false;
    struct object_writes writes = {.object = object};
    for (size_t i = 0, count = object_symbol_count(object); i < count; i++) {
        elf_symbol *symbol = (elf_symbol *)&object->symbols[i];
        const char *name = object->names + symbol->st_name;
        if (has_mpi_prefix(name) && !next_symbol(name) &&
            object_writes_allow(&writes, &symbol->st_info))
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    }
    object_writes_end(&writes);
    return true;
}

void absent_hide_exports(void) {
    objects_visit_relocated(hide_exports_of, NULL);
}
