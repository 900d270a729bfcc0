#include "loader/absent.h"

#include "base/modules.h"
#include "base/object_writes.h"

#include <string.h>

static void hide(const struct object *object, const struct import *import, void *context) {
    const bool *is_absent = context;
    const char *name = import->name + (*import->name == 'P');
    if (!import->is_weak || import->is_defined_here || strncmp(name, "MPI_", strlen("MPI_")) != 0 ||
        !same_module((const void *)*import->entry, (const void *)hide))
        return;
    for (enum call call = 0; call < CALL_COUNT; call++)
        if (is_absent[call] && strcmp(name, call_name(call)) == 0)
            object_write_entry(object, import->entry, NULL);
}

static bool hide_in(const struct object *object, void *is_absent) {
    object_visit_imports(object, false, hide, is_absent);
    return false;
}

void hide_absent_calls(const bool is_absent[CALL_COUNT]) {
    objects_visit_relocated(hide_in, (void *)is_absent);
}
