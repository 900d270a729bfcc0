#include "preload/redirection.h"

#include "common/unknown_calls.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/routes.h"
#include "preload/unchecked_calls.h"
#include "report/unchecked.h"

#include <string.h>

#define QUOTED(symbol) #symbol,
const char *const fortran_names[] = {FORTRAN_NAMES(QUOTED)};
_Atomic any_function fortran_originals[FORTRAN_NAME_COUNT];

static _Atomic(const struct entry_points *) ours;
static _Atomic(const void *) in_library;
static _Atomic any_function originals[CALL_COUNT];

struct pass {
    bool is_after_ours;
    bool has_met[FORTRAN_NAME_COUNT];
    const char *library;
    bool has_redirected;
    const char *why_bypassed;
};

static any_function defined_in(const struct object *object, const char *name) {
    return (any_function)object_resolve(object, object_find(object, name));
}

static void redirect_symbol(struct object_writes *writes, const char *name, any_function to) {
    const elf_symbol *symbol = object_find(writes->object, name);
    if (!symbol)
        return;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        writes->has_failed = true;
    else
        object_writes_store(writes, &symbol->st_value,
                            (uintptr_t)to - writes->object->info.dlpi_addr);
}

static bool redirect_unchecked(struct object_writes *writes, enum unchecked_kind kind,
                               const char *name) {
    any_function original = defined_in(writes->object, name);
    if (!object_holds(writes->object, (const void *)original))
        return false;
    any_function entry = unchecked_call_add(kind, name, original);
    if (entry)
        redirect_symbol(writes, name, entry);
    else
        writes->has_failed = true;
    return true;
}

static void redirect_unknown_calls(struct object_writes *writes) {
    const struct object *object = writes->object;
    for (size_t i = 0, count = object_symbol_count(object); i < count; i++) {
        const char *name = object->names + object->symbols[i].st_name;
        const void *target = (const void *)(object->info.dlpi_addr + object->symbols[i].st_value);
        if (has_mpi_prefix(name) && object_holds(object, target) && is_unknown_window_call(name))
            redirect_unchecked(writes, UNKNOWN_WINDOW_CALL, name);
    }
}

static void redirect_other_library(struct object_writes *writes, struct pass *pass) {
    static const char *const starts[] = {"MPI_Init", "PMPI_Init", "MPI_Init_thread",
                                         "PMPI_Init_thread"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        pass->has_redirected |= redirect_unchecked(writes, START_OF_OTHER_MPI, starts[i]);
}

static void redirect_calls(struct object_writes *writes, struct pass *pass) {
    const struct object *object = writes->object;
    const void *mark = (const void *)defined_in(object, LIBRARY_MARK);
    /* A library that was unloaded may be back at the same address. */
    const void *init = (const void *)defined_in(object, call_profiling_name(CALL_Init));
    if (mark == in_library && !object_holds(object, init))
        return;
    if (bound_process) {
        pass->why_bypassed = "an MPI library was loaded after the first MPI call";
        return;
    }
    in_library = mark;
    pass->has_redirected = true;
    for (enum call call = 0; call < CALL_COUNT; call++) {
        originals[call] = defined_in(object, call_profiling_name(call));
        if (originals[call]) {
            redirect_symbol(writes, call_name(call), ours->direct[call]);
            redirect_symbol(writes, call_profiling_name(call), ours->direct[call]);
        }
    }
    redirect_unknown_calls(writes);
}

static void redirect_fortran(struct object_writes *writes, struct pass *pass) {
    for (enum fortran_name i = 0; i < FORTRAN_NAME_COUNT; i++) {
        any_function next = pass->has_met[i] ? NULL : defined_in(writes->object, fortran_names[i]);
        pass->has_met[i] |= next != NULL;
        if (next && next != ours->fortran[i]) {
            fortran_originals[i] = next;
            pass->has_redirected = true;
            redirect_symbol(writes, fortran_names[i], ours->fortran[i]);
        }
    }
}

/* Only the first library counts: one that translates an ABI calls a second through its handle. */
static bool redirect_object(const struct object *object, void *context) {
    struct pass *pass = context;
    struct object_writes writes = {.object = object};
    bool is_library = object->place > 0 && object_find(object, LIBRARY_MARK);
    if (is_library && !pass->library) {
        pass->library = object->info.dlpi_name;
        redirect_calls(&writes, pass);
    } else if (is_library && !bound_process) {
        redirect_other_library(&writes, pass);
    }
    if (pass->is_after_ours)
        redirect_fortran(&writes, pass);
    pass->is_after_ours |= object_holds(object, (const void *)originals);
    if (!object_writes_end(&writes))
        pass->why_bypassed = "not all of the MPI library's symbols could be redirected";
    return false;
}

static any_function entry_in_place_of(const struct import *import) {
    for (enum fortran_name i = 0; i < FORTRAN_NAME_COUNT; i++)
        if (*import->entry == fortran_originals[i] && strcmp(import->name, fortran_names[i]) == 0)
            return ours->fortran[i];
    for (enum call call = 0; call < CALL_COUNT; call++)
        if (*import->entry == load_relaxed(originals[call]) &&
            strcmp(import->name + (*import->name == 'P'), call_name(call)) == 0)
            return ours->direct[call];
    return unchecked_call_entry(*import->entry);
}

static void rebind_import(const struct object *object, const struct import *import, void *writes) {
    (void)object;
    any_function entry =
        has_mpi_prefix(import->name) && *import->entry ? entry_in_place_of(import) : NULL;
    if (entry)
        object_writes_store(writes, (const void *)import->entry, (uintptr_t)entry);
}

/* What came with the library was relocated before we heard of either. */
static bool rebind_object(const struct object *object, void *context) {
    struct pass *pass = context;
    struct object_writes writes = {.object = object};
    object_visit_imports(object, ALL_IMPORTS, rebind_import, &writes);
    if (!object_writes_end(&writes))
        pass->why_bypassed = "the system does not let an object's MPI calls be redirected";
    return false;
}

static bool defines_mpi_names(const struct object *object, void *found) {
    bool *is_found = found;
    *is_found |= object_find(object, LIBRARY_MARK) != NULL;
    for (enum fortran_name i = 0; !*is_found && i < FORTRAN_NAME_COUNT; i++)
        *is_found = object_find(object, fortran_names[i]);
    return *is_found;
}

static bool redirect_objects(void) {
    struct pass pass = {0};
    bool is_whole = objects_visit_relocated(redirect_object, &pass);
    if (pass.has_redirected)
        objects_visit_relocated(rebind_object, &pass);
    if (!pass.library && !bound_process)
        in_library = NULL;
    if (pass.why_bypassed)
        unchecked_start(pass.library ? pass.library : "", pass.why_bypassed);
    return is_whole;
}

/* Most loads have nothing to do with MPI, and Open MPI alone makes dozens. */
void redirect_library(const struct entry_points *entries) {
    static _Atomic uint64_t loads_seen;
    uint64_t loads = modules_ever_loaded();
    if (loads == loads_seen)
        return;
    ours = entries;
    bool has_changed = in_library && !bound_process && !module_exports(in_library, LIBRARY_MARK);
    bool is_whole = objects_visit_since(loads_seen, defines_mpi_names, &has_changed);
    if ((!has_changed || redirect_objects()) && is_whole)
        loads_seen = loads;
}

const void *library_address(void) {
    return in_library;
}

any_function unredirected(any_function function, enum call first) {
    const any_function *direct = function && ours ? ours->direct : NULL;
    for (enum call call = first; direct && call < CALL_COUNT; call++)
        if (function == direct[call])
            return originals[call];
    return unchecked_call_original(function);
}
