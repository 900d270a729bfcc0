#include "common/unknown_calls.h"

#include "common/calls.h"
#include "os/module_kinds.h"
#include "os/modules.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static char found[64];
static _Atomic(const char *) answer;
static _Atomic uint64_t loads_searched;

/* Every symbol of the library comes here, and its first letter is enough to rule most out. */
static bool skip(const char **text, const char *prefix) {
    bool has_prefix =
        (**text | ' ') == (*prefix | ' ') && strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

/* Open MPI's Fortran bindings also have names such as MPI_Put_f08. */
static bool is_in_table(const char *name) {
    for (enum call call = 0; call < CALL_COUNT; call++) {
        size_t length = strlen(call_name(call));
        if (strncmp(name, call_name(call), length) != 0)
            continue;
        const char *rest = name + length;
        if (!*rest || strcmp(rest, "_f") == 0 || strcmp(rest, "_f08") == 0)
            return true;
    }
    return false;
}

bool is_unknown_window_call(const char *name) {
    static const char *const stems[] = {
        "Win_",       "Put",         "Rput",           "Rget",         "Get_notify",
        "Accumulate", "Raccumulate", "Get_accumulate", "Fetch_and_op", "Compare_and_swap"};
    skip(&name, "P");
    const char *stem = name;
    bool is_extension = skip(&stem, "MPIX_");
    bool is_standard_c = !is_extension && skip(&stem, "MPI_") && isupper((unsigned char)stem[0]) &&
                         islower((unsigned char)stem[1]);
    if (!(is_extension || is_standard_c) || skip(&stem, "Win_create_errhandler"))
        return false;
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (skip(&stem, stems[i]))
            return !is_in_table(name);
    return false;
}

static bool is_library_or_binding(const struct object *object) {
    return object_find(object, LIBRARY_MARK) || object_find(object, "pmpi_group_translate_ranks_");
}

static bool provides(const struct object *object, void *name) {
    return object_find(object, name) && is_library_or_binding(object);
}

static void look_at_import(const struct object *object, const struct import *import, void *unused) {
    (void)object, (void)unused;
    if (!load_relaxed(answer) && is_unknown_window_call(import->name) &&
        objects_visit(provides, (void *)import->name)) {
        snprintf(found, sizeof found, "%s", import->name);
        answer = found;
    }
}

/* A binding imports every call, whether or not the program makes it. */
static bool look_at_object(const struct object *object, void *unused) {
    if (!is_library_or_binding(object))
        object_visit_imports(object, ALL_IMPORTS, look_at_import, unused);
    return load_relaxed(answer);
}

const char *unknown_window_call(void) {
    uint64_t loads = modules_ever_loaded();
    if (loads != loads_searched) {
        objects_visit(look_at_object, NULL);
        loads_searched = loads;
    }
    return answer;
}

static bool defines_unknown_operation(const struct object *object, void *unused) {
    (void)unused;
    for (size_t i = is_library_or_binding(object) ? object_symbol_count(object) : 0; i-- > 0;) {
        const char *name = object->names + object->symbols[i].st_name;
        if (is_unknown_window_call(name) && !strcasestr(name, "_Win_"))
            return true;
    }
    return false;
}

bool library_has_unknown_operation(void) {
    return objects_visit(defines_unknown_operation, NULL);
}
