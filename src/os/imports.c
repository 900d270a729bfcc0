#include "os/imports.h"

#include "os/dlerror_state.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "os/object_writes.h"
#include "util/hash.h"

#include <dlfcn.h>
#include <string.h>

/* Whatever comes before the C library was loaded with the program. */
static bool defines_or_is_c_library(const struct object *object, void *context) {
    const char **name = context;
    if (object_find(object, *name))
        *name = NULL;
    return !*name || is_c_library(object->info.dlpi_name);
}

static bool is_program(const struct object *object, void *unused) {
    (void)unused;
    return object->place == 0;
}

/* Only the loader knows whether a later object is in the global scope. It may answer with the stub
 * of a program that is not relocatable, which jumps through the very entry that we change. */
any_function imports_definition(const char *name) {
    void *first = process_symbol(name);
    const char *unfound = name;
    objects_visit(defines_or_is_c_library, (void *)&unfound);
    if (!first || !unfound)
        return (any_function)first;
    struct dlerror_state saved = dlerror_set_aside();
    void *global = dlsym(RTLD_DEFAULT, name);
    dlerror_restore(saved);
    return (any_function)(object_visit_at(global, is_program, NULL) ? first : global);
}

void imports_find_originals(struct redirection *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        list[i].original = imports_definition(list[i].name);
}

/* A GLOB_DAT entry may also give the function's address, which a program may compare with an
 * earlier one. It is safe to change if all code that names it is an x86-64 call or jump. */
static bool is_only_called(const struct object *object, const ElfW(Rela) * relocation) {
    enum { INDIRECT = 0xff, CALL = 0x15, JUMP = 0x25 };
    if (ELF64_R_TYPE(relocation->r_info) != R_X86_64_GLOB_DAT)
        return false;
    for (int i = 0; i < object->info.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->info.dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_X)) != (PF_R | PF_X))
            continue;
        const uint8_t *code = (const void *)(object->info.dlpi_addr + segment->p_vaddr);
        uint32_t distance = 0;
        uint32_t from_start = (uint32_t)(relocation->r_offset - segment->p_vaddr - sizeof distance);
        for (size_t at = 2; at + sizeof distance <= segment->p_filesz; at++) {
            memcpy(&distance, code + at, sizeof distance);
            if (UNLIKELY(distance + (uint32_t)at == from_start) &&
                (code[at - 2] != INDIRECT || (code[at - 1] != CALL && code[at - 1] != JUMP)))
                return false;
        }
    }
    return true;
}

/* A library that was opened with RTLD_DEEPBIND binds to what it depends on itself. */
static bool will_bind_to_original(const struct object *object,
                                  const struct redirection *redirection) {
    any_function own = (any_function)module_symbol(object->dynamic, redirection->name);
    return !own || own == redirection->original;
}

/* An entry that is not bound yet leads back into its object. One that leads anywhere else has
 * another tool's hook, or another allocator's function. */
static void redirect_entry(const struct object *object, const struct import *import,
                           const struct redirection *redirection) {
    any_function *entry = import->entry;
    const ElfW(Rela) *relocation = import->relocation;
    uint64_t type = ELF64_R_TYPE(relocation->r_info); /* The two processors share no number. */
    bool is_jump_slot = type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT;
    if (is_jump_slot
            ? *entry == redirection->original || (object_holds(object, (const void *)*entry) &&
                                                  will_bind_to_original(object, redirection))
            : is_only_called(object, relocation) && *entry == redirection->original)
        object_write_entry(object, entry, redirection->to);
}

struct redirections {
    const struct redirection *list;
    size_t count;
    struct import_scope scope;
};

static void redirect_import(const struct object *object, const struct import *import,
                            void *context) {
    const struct redirections *all = context;
    if (import->symbol->st_shndx != SHN_UNDEF)
        return;
    for (const struct redirection *each = all->list; each < all->list + all->count; each++)
        if (each->original && *import->name == *each->name && strcmp(import->name, each->name) == 0)
            redirect_entry(object, import, each);
}

/* MPI frees no memory of the program's, and may free its own at every message. */
static bool is_programs(const struct object *object) {
    const char *path = object->info.dlpi_name;
    return !object_holds(object, (const void *)is_programs) &&
           !HAS_NAME_AMONG(path, HELPER_MODULES) && !is_c_library(path) && !is_part_of_mpi(path);
}

static bool redirect_object(const struct object *object, void *context) {
    const struct redirections *all = context;
    bool is_caller = object_holds(object, all->scope.caller);
    if (is_programs(object) && (is_caller || !all->scope.is_caller_only))
        object_visit_imports(object, is_caller || object->place == 0 ? ALL_IMPORTS : PLT_IMPORTS,
                             redirect_import, context);
    return false;
}

bool imports_redirect_in(const struct redirection *list, size_t count, struct import_scope scope) {
    return objects_visit_since(scope.since_loads, redirect_object,
                               &(struct redirections){list, count, scope});
}

static bool read_bias(const struct object *object, void *bias) {
    *(uintptr_t *)bias = object->info.dlpi_addr;
    return true;
}

/* The recent passes are remembered. Repeating one only costs time, so the oldest is forgotten. */
void imports_redirect(const struct redirection *list, size_t count, const void *caller) {
    enum { REMEMBERED = 64 };
    static _Atomic uintptr_t states[REMEMBERED];
    static _Atomic unsigned passes;
    uintptr_t state = 0;
    object_visit_at(caller, read_bias, &state);
    state = hash_mix(state + modules_ever_loaded(), (uintptr_t)list);
    for (int i = 0; i < REMEMBERED; i++)
        if (states[i] == state)
            return;
    if (imports_redirect_in(list, count, (struct import_scope){.caller = caller}))
        states[passes++ % REMEMBERED] = state;
}
