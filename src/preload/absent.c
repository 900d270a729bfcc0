#include "preload/absent.h"

#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/redirection.h"

#include <stddef.h>

static const void *const in_loader = &in_loader;

static void clear_reference(const struct object *object, const struct import *import,
                            void *unused) {
    (void)unused;
    if (ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK && has_mpi_prefix(import->name) &&
        same_module((const void *)*import->entry, in_loader) && !next_symbol(import->name))
        object_write_entry(object, import->entry, NULL);
}

static bool clear_references_of(const struct object *object, void *unused) {
    if (!object_holds(object, in_loader))
        object_visit_imports(object, OTHER_IMPORTS, clear_reference, unused);
    return false;
}

void absent_clear_references(void) {
    objects_visit_relocated(clear_references_of, NULL);
}

/* Our MPI exports for which no other definition has been found. Each object is read once for all of
 * them, since a walk for each name would take most of our time at start-up. */
static struct own_export {
    const elf_symbol *symbol;
    const char *name;
    uint32_t hash;
} absent[2 * CALL_COUNT + FORTRAN_NAME_COUNT];

static bool drop_those_defined_in(const struct object *object, void *context) {
    size_t *count = context;
    for (size_t i = *count; i-- > 0;)
        if (object_find_hashed(object, absent[i].name, absent[i].hash))
            absent[i] = absent[--*count];
    return false;
}

static bool hide_exports_of(const struct object *object, void *unused) {
    (void)unused;
    if (!object_holds(object, in_loader))
        return false;
    size_t count = 0;
    for (size_t i = object_symbol_count(object); i-- > 0 && count < COUNT_OF(absent);) {
        const char *name = object->names + object->symbols[i].st_name;
        if (has_mpi_prefix(name))
            absent[count++] = (struct own_export){&object->symbols[i], name, symbol_hash(name)};
    }
    objects_visit_after(in_loader, drop_those_defined_in, &count);
    struct object_writes writes = {.object = object};
    while (count > 0)
        object_writes_hide(&writes, absent[--count].symbol);
    object_writes_end(&writes);
    return true;
}

void absent_hide_exports(void) {
    objects_visit_relocated(hide_exports_of, NULL);
}
