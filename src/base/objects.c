#include "base/objects.h"

#include "base/modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct walk {
    struct object *object;
    object_filter *passes;
    const void *context;
    int seen;
};

static int copy_next(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct walk *walk = context;
    struct object *object = walk->object;
    if (walk->seen++ < object->next)
        return 0;
    object->next = walk->seen;
    object->is_program = walk->seen == 1;
    snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    object->info = *info;
    return !walk->passes || walk->passes(object, walk->context);
}

/* One object per walk: dlopen inside the callback would invert the loader's lock order. */
bool object_open_next(struct object *object, object_filter *passes, const void *context) {
    object->handle = NULL;
    while (!object->handle &&
           dl_iterate_phdr(copy_next, &(struct walk){object, passes, context, 0}))
        object->handle = dlopen(*object->path ? object->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    return object->handle;
}

void *next_symbol(const char *name) {
    void *symbol = dlsym(RTLD_NEXT, name);
    struct object object;
    for (object.next = 1; !symbol && object_open_next(&object, object_may_name, name);) {
        symbol = dlsym(object.handle, name);
        dlclose(object.handle);
        if (symbol && same_module(symbol, (const void *)next_symbol))
            symbol = NULL;
    }
    dlerror(); /* As in module_symbol. */
    return symbol;
}

bool object_holds(const struct object *object, const void *address) {
    return module_holds(&object->info, (uintptr_t)address - object->info.dlpi_addr);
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

bool object_may_name(const struct object *object, const void *text) {
    const char *names = dynamic_address(object, DT_STRTAB);
    return names && memmem(names, dynamic_entry(object, DT_STRSZ), text, strlen(text));
}

void object_write_entry(const struct object *object, any_function *entry, any_function function) {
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

void object_visit_imports(const struct object *object, bool are_calls, import_visitor *visit,
                          const void *context) {
    const ElfW(Rela) *relocations = dynamic_address(object, are_calls ? DT_JMPREL : DT_RELA);
    size_t count = dynamic_entry(object, are_calls ? DT_PLTRELSZ : DT_RELASZ) / sizeof *relocations;
    const ElfW(Sym) *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    for (size_t i = 0; relocations && symbols && names && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
            visit(object,
                  &(struct import){
                      names + symbol->st_name, ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
                      &relocations[i],
                      (any_function *)(object->info.dlpi_addr + relocations[i].r_offset)},
                  context);
    }
}
