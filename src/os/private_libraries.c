/* Keeps our copies of libdw, libunwind and what they need to themselves. Their sonames are our own
 * (cmake/PrivateLibraries.cmake), but the dynamic loader prefers any symbol of the program's. */
#include "os/modules.h"
#include "os/object_writes.h"
#include "os/unwinder.h"

#include <errno.h>
#include <string.h>

static bool is_private(const struct object *object) {
    return HAS_NAME_AMONG(object->info.dlpi_name, PRIVATE_PREFIX);
}

/* The back end depends on them, so their tables stay valid after the walk. */
struct libraries {
    size_t count;
    struct object all[16]; /* The build copies about six. */
};

static bool collect_private(const struct object *object, void *context) {
    struct libraries *libraries = context;
    if (is_private(object))
        libraries->all[libraries->count++] = *object;
    return libraries->count == COUNT_OF(libraries->all);
}

static any_function find_definition(const struct libraries *libraries, const char *name) {
    uint32_t hash = symbol_hash(name);
    for (size_t i = 0; i < libraries->count; i++) {
        const elf_symbol *symbol = object_find_hashed(&libraries->all[i], name, hash);
        if (symbol)
            return ELF64_ST_TYPE(symbol->st_info) == STT_TLS
                       ? NULL
                       : (any_function)object_resolve(&libraries->all[i], symbol);
    }
    return NULL;
}

/* libunwind opens a pipe that it needs only for reads that we do ourselves. */
static int open_no_pipe(void) {
    errno = ENOSYS;
    return -1;
}

/* libunwind blocks signals around each step. A walk does so once. */
static int leave_signal_mask(void) {
    return 0;
}

static any_function replacement_of(const char *name) {
    if (strncmp(name, "pipe", strlen("pipe")) == 0)
        return (any_function)open_no_pipe;
    return strcmp(name, "sigprocmask") == 0 ? (any_function)leave_signal_mask : NULL;
}

/* Most imports are of the object's own functions, and are bound to them already. An entry may be
 * AddressSanitizer's own, in a place that it guards. */
__attribute__((no_sanitize_address)) static void
bind_import(const struct object *object, const struct import *import, void *libraries) {
    if (import->symbol->st_shndx != SHN_UNDEF && object_holds(object, (const void *)*import->entry))
        return;
    any_function found = replacement_of(import->name);
    if (!found || !is_private(object))
        found = find_definition(libraries, import->name);
    if (found && import->relocation->r_addend == 0 && *import->entry != found)
        object_write_entry(object, import->entry, found);
}

static bool bind_object(const struct object *object, void *libraries) {
    if (is_private(object) || object_holds(object, (const void *)bind_object))
        object_visit_imports(object, ALL_IMPORTS, bind_import, libraries);
    return false;
}

static __attribute__((constructor)) void bind_private_libraries(void) {
    static struct libraries libraries;
    objects_visit(collect_private, &libraries);
    objects_visit(bind_object, &libraries);
    unwinder_prepare();
}
