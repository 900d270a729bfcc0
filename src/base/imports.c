#include "base/imports.h"

#include "base/hash.h"
#include "base/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT };
#elif defined(__aarch64__)
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT };
#else
enum { JUMP_SLOT = -1 };
#endif

struct object {
    int skip;
    char path[PATH_MAX];
    struct dl_phdr_info info;
    void *handle;
    bool is_program;
    bool is_searched; /* for uses of a function's address */
};

static int copy_nth(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct object *object = context;
    if (object->skip-- > 0)
        return 0;
    snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    object->info = *info;
    return 1;
}

/* Opening it waits until it is relocated, and keeps it loaded. NULL in `handle` if it has gone. */
static bool open_nth(int index, struct object *object, void **handle) {
    object->skip = index;
    if (!dl_iterate_phdr(copy_nth, object))
        return false;
    *handle = dlopen(*object->path ? object->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    return true;
}

static bool holds(const struct object *object, const void *address) {
    return module_holds(&object->info, (uintptr_t)address - object->info.dlpi_addr);
}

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
    void *handle = NULL;
    bool is_stub = found && !is_definition(found);
    for (int index = 1; is_stub && open_nth(index, &object, &handle); index++) {
        found = handle ? dlsym(handle, name) : NULL;
        is_stub = !found || !holds(&object, found);
        if (handle)
            dlclose(handle);
    }
    dlerror();
    return is_stub ? NULL : (any_function)found;
}

static const ElfW(Phdr) * segment_of(const struct object *object, uint32_t type) {
    for (int i = 0; i < object->info.dlpi_phnum; i++)
        if (object->info.dlpi_phdr[i].p_type == type)
            return &object->info.dlpi_phdr[i];
    return NULL;
}

static uintptr_t dynamic_entry(const struct object *object, int64_t tag) {
    const ElfW(Phdr) *segment = segment_of(object, PT_DYNAMIC);
    const ElfW(Dyn) *entry =
        segment ? (const void *)(object->info.dlpi_addr + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader makes these absolute, unless the section is read-only. */
static const void *dynamic_address(const struct object *object, int64_t tag) {
    uintptr_t value = dynamic_entry(object, tag);
    return (const void *)(value && value < object->info.dlpi_addr ? value + object->info.dlpi_addr
                                                                  : value);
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

static void write_entry(const struct object *object, any_function *entry, any_function function) {
    const ElfW(Phdr) *sealed = segment_of(object, PT_GNU_RELRO);
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)entry & -page_size;
    uintptr_t start = sealed ? object->info.dlpi_addr + sealed->p_vaddr : 0;
    bool is_sealed =
        sealed && page >= (start & -page_size) && page < ((start + sealed->p_memsz) & -page_size);
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(entry, function, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

/* A library that was opened with RTLD_DEEPBIND binds to what it depends on itself. */
static bool will_bind_to_original(const struct object *object,
                                  const struct redirection *redirection) {
    any_function own =
        object->is_program ? NULL : (any_function)dlsym(object->handle, redirection->name);
    return !own || own == redirection->original;
}

/* An entry that is not bound yet leads back into its object. One that leads anywhere else has
 * another tool's hook, or another allocator's function. */
static void redirect_entry(const struct object *object, const ElfW(Rela) * relocation,
                           const struct redirection *redirection) {
    any_function *entry = (any_function *)(object->info.dlpi_addr + relocation->r_offset);
    bool is_jump_slot = ELF64_R_TYPE(relocation->r_info) == JUMP_SLOT;
    if (is_jump_slot
            ? *entry == redirection->original || (holds(object, (const void *)*entry) &&
                                                  will_bind_to_original(object, redirection))
            : is_only_called(object, relocation) && *entry == redirection->original)
        write_entry(object, entry, redirection->to);
}

static void redirect_table(const struct object *object, const ElfW(Rela) * relocations,
                           size_t bytes, const struct redirection *list, size_t count) {
    const ElfW(Sym) *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    for (size_t i = 0; relocations && symbols && names && i < bytes / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char *name = names + symbol->st_name;
        for (const struct redirection *each = list; each < list + count; each++)
            if (each->original && *name == *each->name && strcmp(name, each->name) == 0)
                redirect_entry(object, &relocations[i], each);
    }
}

/* MPI frees no memory of the program's, and may free its own at every message. */
static void redirect_object(const struct object *object, const struct redirection *list,
                            size_t count) {
    if (holds(object, (const void *)redirect_object) || is_c_library(object->path) ||
        is_part_of_mpi(object->path))
        return;
    redirect_table(object, dynamic_address(object, DT_JMPREL), dynamic_entry(object, DT_PLTRELSZ),
                   list, count);
    if (object->is_searched)
        redirect_table(object, dynamic_address(object, DT_RELA), dynamic_entry(object, DT_RELASZ),
                       list, count);
}

/* `context` is an address, and becomes a hash of its object and of how many were ever loaded. */
static int sum_up(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    uintptr_t *state = context;
    if (!module_holds(info, *state - info->dlpi_addr))
        return 0;
    *state = hash_mix(info->dlpi_addr, info->dlpi_adds);
    return 1;
}

static bool is_new_state(const void *caller) {
    enum { REMEMBERED = 16 };
    static uintptr_t states[REMEMBERED];
    static unsigned passes;
    uintptr_t state = (uintptr_t)caller;
    dl_iterate_phdr(sum_up, &state);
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
    void *handle = NULL;
    bool is_due = is_new_state(caller);
    for (int index = 0; is_due && open_nth(index, &object, &handle); index++) {
        object.handle = handle;
        object.is_program = index == 0;
        object.is_searched = object.is_program || (handle && holds(&object, caller));
        if (handle) {
            redirect_object(&object, list, count);
            dlclose(handle);
        }
    }
    if (is_due)
        dlerror();
    pthread_mutex_unlock(&mutex);
}

bool imports_redirect_one(const struct redirection *list, size_t count, const void *inside) {
    static struct object object = {.is_searched = true};
    if (pthread_mutex_trylock(&mutex) != 0)
        return false;
    bool is_found = false;
    void *handle = NULL;
    for (int index = 0; !is_found && open_nth(index, &object, &handle); index++) {
        is_found = handle && holds(&object, inside);
        if (is_found)
            redirect_object(&object, list, count);
        if (handle)
            dlclose(handle);
    }
    dlerror();
    pthread_mutex_unlock(&mutex);
    return is_found;
}
