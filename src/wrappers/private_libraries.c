/* Keeps our copies of libdw, libunwind and what they need to themselves. Their sonames are our own
 * (cmake/PrivateLibraries.cmake), but the dynamic loader prefers any symbol of the program's. */
#include "base/modules.h"
#include "base/object_writes.h"
#include "base/unwinder.h"

#include <errno.h>
#include <string.h>

static bool is_private(const struct object *object, void *unused) {
    (void)unused;
    return has_name_among(object->info.dlpi_name, &(const char *){PRIVATE_PREFIX}, 1);
}

struct search {
    const char *name;
    any_function found;
};

static bool find_definition(const struct object *object, void *context) {
    struct search *search = context;
    const elf_symbol *symbol = is_private(object, NULL) ? object_find(object, search->name) : NULL;
    if (symbol && ELF64_ST_TYPE(symbol->st_info) != STT_TLS)
        search->found = (any_function)object_resolve(object, symbol);
    return symbol;
}

/* libunwind opens a pipe that it needs only for reads that we do ourselves. */
static int open_no_pipe(void) {
    errno = ENOSYS;
    return -1;
}

static void bind_import(const struct object *object, const struct import *import, void *unused) {
    (void)unused;
    struct search search = {.name = import->name};
    if (is_private(object, NULL) && strncmp(import->name, "pipe", strlen("pipe")) == 0)
        search.found = (any_function)open_no_pipe;
    else
        objects_visit(find_definition, &search);
    if (search.found && import->relocation->r_addend == 0 && *import->entry != search.found)
        object_write_entry(object, import->entry, search.found);
}

static bool bind_object(const struct object *object, void *unused) {
    if (is_private(object, NULL) || object_holds(object, (const void *)bind_object)) {
        object_visit_imports(object, true, bind_import, unused);
        object_visit_imports(object, false, bind_import, unused);
    }
    return false;
}

static __attribute__((constructor)) void bind_private_libraries(void) {
    objects_visit(bind_object, NULL);
    unwinder_prepare();
}
