#include "base/imports.h"

#include "base/hash.h"
#include "base/module_kinds.h"
#include "base/modules.h"
#include "base/objects.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT };
#elif defined(__aarch64__)
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT };
#else
enum { JUMP_SLOT = -1 };
#endif

static bool is_definition(const void *address) {
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) &&
           (!symbol || symbol->st_shndx != SHN_UNDEF);
}

/* A program that is not relocatable offers a stub as the function's address, which jumps through
 * the very entry that we change. */
any_function imports_definition(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    struct object object;
    bool is_stub = found && !is_definition(found);
    for (object.next = 1; is_stub && object_open_next(&object, object_may_name, name);) {
        found = dlsym(object.handle, name);
        is_stub = !found || !object_holds(&object, found);
        dlclose(object.handle);
    }
    dlerror();
    return is_stub ? NULL : (any_function)found;
}

#ifdef __x86_64__
/* Such an entry may also give the function's address, which a program may compare with one that it
 * took earlier. It is safe to change if all code that names it is a call or a jump. */
static bool is_only_called(const struct object *object, const ElfW(Rela) * relocation) {
    enum { INDIRECT = 0xff, CALL = 0x15, JUMP = 0x25 };
    if (!object->is_searched || ELF64_R_TYPE(relocation->r_info) != R_X86_64_GLOB_DAT)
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
#else
static bool is_only_called(const struct object *object, const ElfW(Rela) * relocation) {
    (void)object, (void)relocation;
    return false;
}
#endif

/* A library that was opened with RTLD_DEEPBIND binds to what it depends on itself. */
static bool will_bind_to_original(const struct object *object,
                                  const struct redirection *redirection) {
    any_function own =
        object->is_program ? NULL : (any_function)dlsym(object->handle, redirection->name);
    return !own || own == redirection->original;
}

/* An entry that is not bound yet leads back into its object. One that leads anywhere else has
 * another tool's hook, or another allocator's function. */
static void redirect_entry(const struct object *object, const struct import *import,
                           const struct redirection *redirection) {
    any_function *entry = import->entry;
    const ElfW(Rela) *relocation = import->relocation;
    bool is_jump_slot = ELF64_R_TYPE(relocation->r_info) == JUMP_SLOT;
    if (is_jump_slot
            ? *entry == redirection->original || (object_holds(object, (const void *)*entry) &&
                                                  will_bind_to_original(object, redirection))
            : is_only_called(object, relocation) && *entry == redirection->original)
        object_write_entry(object, entry, redirection->to);
}

struct redirections {
    const struct redirection *list;
    size_t count;
};

static void redirect_import(const struct object *object, const struct import *import,
                            const void *context) {
    const struct redirections *all = context;
    for (const struct redirection *each = all->list; each < all->list + all->count; each++)
        if (each->original && *import->name == *each->name && strcmp(import->name, each->name) == 0)
            redirect_entry(object, import, each);
}

/* MPI frees no memory of the program's, and may free its own at every message. */
static bool is_programs(const struct object *object, const void *unused) {
    (void)unused;
    static const char *const helpers[] = {HELPER_MODULES};
    return !object_holds(object, (const void *)is_programs) &&
           !has_name_among(object->path, helpers, COUNT_OF(helpers)) &&
           !is_c_library(object->path) && !is_part_of_mpi(object->path);
}

static void redirect_object(const struct object *object, const struct redirection *list,
                            size_t count) {
    object_visit_imports(object, true, redirect_import, &(struct redirections){list, count});
    if (object->is_searched)
        object_visit_imports(object, false, redirect_import, &(struct redirections){list, count});
}

/* `context` is an address, and becomes that of its object. */
static int find_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    uintptr_t *state = context;
    if (!module_holds(info, *state - info->dlpi_addr))
        return 0;
    *state = info->dlpi_addr;
    return 1;
}

static bool is_new_state(const struct redirection *list, const void *caller) {
    enum { REMEMBERED = 64 };
    static uintptr_t states[REMEMBERED];
    static unsigned passes;
    uintptr_t state = (uintptr_t)caller;
    dl_iterate_phdr(find_object, &state);
    state = hash_mix(state + modules_ever_loaded(), (uintptr_t)list);
    for (int i = 0; i < REMEMBERED; i++)
        if (states[i] == state)
            return false;
    states[passes++ % REMEMBERED] = state;
    return true;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* It does not wait: this thread may be in a constructor, which the other one's dlopen waits for. */
void imports_redirect(const struct redirection *list, size_t count, const void *caller) {
    static struct object object;
    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    bool is_due = is_new_state(list, caller);
    for (object.next = 0; is_due && object_open_next(&object, is_programs, NULL);) {
        object.is_searched = object.is_program || object_holds(&object, caller);
        redirect_object(&object, list, count);
        dlclose(object.handle);
    }
    if (is_due)
        dlerror();
    pthread_mutex_unlock(&mutex);
}

bool imports_redirect_one(const struct redirection *list, size_t count, const void *inside) {
    static struct object object = {.is_searched = true};
    if (pthread_mutex_trylock(&mutex) != 0)
        return false;
    object.next = 0;
    bool is_found = object_open_next(&object, object_holds, inside);
    if (is_found) {
        if (is_programs(&object, NULL))
            redirect_object(&object, list, count);
        dlclose(object.handle);
    }
    dlerror();
    pthread_mutex_unlock(&mutex);
    return is_found;
}
