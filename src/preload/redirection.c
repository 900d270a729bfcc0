#include "preload/redirection.h"

#include "common/unknown_calls.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/routes.h"
#include "report/unchecked.h"
#include "util/words.h"

#include <stdio.h>
#include <string.h>

#define QUOTED(symbol) #symbol,
const char *const fortran_names[] = {FORTRAN_NAMES(QUOTED)};
_Atomic any_function fortran_originals[FORTRAN_NAME_COUNT];
_Atomic(const void *) in_library;

static _Atomic(const struct entry_points *) ours;
static _Atomic any_function originals[CALL_COUNT];

enum unchecked_kind {
    UNKNOWN_WINDOW_CALL, /* of the library, but not in our table */
    START_OF_OTHER_MPI,  /* MPI_Init of a library that was loaded after the first */
};

/* The functions that we cannot check. The entry of each records the gap and passes the call on. */
enum { ENTRY_COUNT = 32 };
static struct unchecked_call {
    enum unchecked_kind kind;
    bool is_operation;
    any_function original;
    char reason[128];
} unchecked[ENTRY_COUNT];
static int unchecked_count;

/* After binding, a second MPI_Init is called by the first library, which translates an ABI. */
static any_function note_call(int index, struct unknown_call *call) {
    call->reason = unchecked[index].reason;
    call->is_operation = unchecked[index].is_operation;
    if (unchecked[index].kind == UNKNOWN_WINDOW_CALL && bound_backend)
        bound_backend->before_unknown_call(call);
    else if (unchecked[index].kind == START_OF_OTHER_MPI && !bound_process)
        unchecked_start(module_path((const void *)unchecked[index].original),
                        unchecked[index].reason);
    return unchecked[index].original;
}

/* No such call has more than 13 arguments, and one that has fewer ignores the rest. */
#define ENTRY(index)                                                                               \
    __attribute__((no_sanitize("address"))) static word entry_##index(PARAMETERS(13)) {            \
        struct unknown_call call = {.arguments = {REPEAT_13(ARGUMENT)}};                           \
        return PASS_TO(note_call(index, &call), 13);                                               \
    }
NUMBERS_32(ENTRY)

#define LISTED(index) (any_function) entry_##index,
static const any_function unchecked_entries[ENTRY_COUNT] = {NUMBERS_32(LISTED)};

/* The entry that was added for `original`, or NULL. */
static any_function unchecked_call_entry(any_function original) {
    for (int i = 0; i < unchecked_count; i++)
        if (unchecked[i].original == original)
            return unchecked_entries[i];
    return NULL;
}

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
    if (!unchecked_call_entry(original) && unchecked_count < ENTRY_COUNT) {
        unchecked[unchecked_count] =
            (struct unchecked_call){kind, !strcasestr(name, "_Win_"), original, ""};
        snprintf(unchecked[unchecked_count++].reason, sizeof unchecked->reason,
                 "the program calls %s%s", name + (*name == 'P'),
                 kind == UNKNOWN_WINDOW_CALL ? ", which rmaguard does not know"
                                             : " of the second of two MPI libraries");
    }
    any_function entry = unchecked_call_entry(original);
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

any_function unredirected(any_function function, enum call first) {
    const any_function *direct = function && ours ? ours->direct : NULL;
    for (enum call call = first; direct && call < CALL_COUNT; call++)
        if (function == direct[call])
            return originals[call];
    for (int i = 0; i < unchecked_count; i++)
        if (function == unchecked_entries[i])
            return unchecked[i].original;
    return function;
}
