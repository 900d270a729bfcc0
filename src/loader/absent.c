#include "loader/absent.h"

#include "base/modules.h"
#include "base/objects.h"

#include <dlfcn.h>
#include <string.h>

static void hide(const struct object *object, const struct import *import, const void *context) {
    const bool *is_absent = context;
    const char *name = import->name + (*import->name == 'P');
    if (!import->is_weak || strncmp(name, "MPI_", strlen("MPI_")) != 0 ||
        !same_module((const void *)*import->entry, (const void *)hide))
        return;
    for (enum call call = 0; call < CALL_COUNT; call++)
        if (is_absent[call] && strcmp(name, call_name(call)) == 0)
            object_write_entry(object, import->entry, NULL);
}

static bool may_use_mpi(const struct object *object, const void *unused) {
    (void)unused;
    return !is_part_of_mpi(object->path) && object_may_name(object, "MPI_");
}

void hide_absent_calls(const bool is_absent[CALL_COUNT]) {
    static struct object object;
    for (object.next = 0; object_open_next(&object, may_use_mpi, NULL); dlclose(object.handle))
        object_visit_imports(&object, false, hide, is_absent);
    dlerror();
}
