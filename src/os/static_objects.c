#include "os/static_objects.h"

#include "os/objects.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    uintptr_t address;
    struct static_object *found;
    uintptr_t bias;
    const char *file;
    size_t file_size;
};

static bool is_in_file(const struct search *search, uint64_t offset, uint64_t size) {
    return offset <= search->file_size && size <= search->file_size - offset;
}

/* The program headers and the notes, with the build's id, come first. */
static bool is_what_was_loaded(const struct search *search, const struct object *object) {
    enum { COMPARED = 1024 };
    for (int i = 0; i < object->info.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->info.dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_offset == 0 && segment->p_filesz >= COMPARED)
            return is_in_file(search, 0, COMPARED) &&
                   memcmp(search->file, (const void *)(search->bias + segment->p_vaddr),
                          COMPARED) == 0;
    }
    return false;
}

/* The linker makes one array of a section whose name the program has chosen. */
static bool is_in_usual_section(const struct search *search, const elf_symbol *symbol) {
    const ElfW(Ehdr) *header = (const void *)search->file;
    const ElfW(Shdr) *sections = (const void *)(search->file + header->e_shoff);
    if (symbol->st_shndx >= header->e_shnum || header->e_shstrndx >= header->e_shnum)
        return false;
    const uint64_t name =
        sections[header->e_shstrndx].sh_offset + sections[symbol->st_shndx].sh_name;
    return is_in_file(search, name, 1) && search->file[name] == '.';
}

static void leave_out(const struct search *search, const elf_symbol *variable) {
    const uintptr_t first = search->bias + variable->st_value;
    if (first > search->address)
        search->found->end = smaller(search->found->end, first);
    else if (first + variable->st_size <= search->address)
        search->found->first = larger(search->found->first, first + variable->st_size);
}

/* Of several variables that hold the address, the one that ends last counts. */
static bool search_table(const struct search *search, const ElfW(Shdr) * table,
                         const ElfW(Shdr) * names) {
    const elf_symbol *symbols = (const void *)(search->file + table->sh_offset);
    const uintptr_t offset = search->address - search->bias;
    const elf_symbol *best = NULL;
    bool is_at_label = false;
    for (const elf_symbol *each = symbols; each < symbols + table->sh_size / sizeof *each; each++) {
        const bool is_named = each->st_name && each->st_name < names->sh_size &&
                              search->file[names->sh_offset + each->st_name] != '$';
        is_at_label |= is_named && each->st_value == offset && !each->st_size &&
                       ELF64_ST_TYPE(each->st_info) == STT_NOTYPE;
        if (!is_named || ELF64_ST_TYPE(each->st_info) != STT_OBJECT)
            continue;
        leave_out(search, each);
        if (offset - each->st_value < each->st_size &&
            (!best || each->st_value + each->st_size > best->st_value + best->st_size))
            best = each;
    }
    if (is_at_label || !best || !is_in_usual_section(search, best))
        return false;
    search->found->first = search->bias + best->st_value;
    search->found->end = search->found->first + best->st_size;
    snprintf(search->found->name, sizeof search->found->name, "%.*s",
             (int)(names->sh_size - best->st_name),
             search->file + names->sh_offset + best->st_name);
    return true;
}

static bool search_file(const struct search *search) {
    const ElfW(Ehdr) *header = (const void *)search->file;
    if (!is_in_file(search, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return false;
    const ElfW(Shdr) *sections = (const void *)(search->file + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++)
        if (table->sh_type == SHT_SYMTAB && table->sh_link < header->e_shnum)
            return is_in_file(search, table->sh_offset, table->sh_size) &&
                   is_in_file(search, sections[table->sh_link].sh_offset,
                              sections[table->sh_link].sh_size) &&
                   search_table(search, table, &sections[table->sh_link]);
    return false;
}

static bool search_object(const struct object *object, void *context) {
    struct search *search = context;
    struct stat status;
    const int file =
        open(object->place ? object->info.dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    search->bias = object->info.dlpi_addr;
    search->file_size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    search->file = mmap(NULL, search->file_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (search->file == MAP_FAILED)
        return false;
    const bool is_found = is_what_was_loaded(search, object) && search_file(search);
    munmap((void *)search->file, search->file_size);
    return is_found;
}

bool static_object_holding(uintptr_t address, struct static_object *found) {
    const int saved_errno = errno;
    const bool is_found = object_visit_at((const void *)address, search_object,
                                          &(struct search){address, .found = found});
    errno = saved_errno;
    return is_found;
}
