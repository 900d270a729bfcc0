#include "report/symbols/mapped_code.h"

#include "os/modules.h"
#include "report/symbols/code_modules.h"
#include "util/arithmetic.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MODULES = 32 };

static struct mapped_module modules[MOST_MODULES];
static size_t module_count;

void mapped_code_reset(void) {
    module_count = 0;
}

const struct mapped_module *mapped_code_nth(size_t index) {
    return index < module_count ? &modules[index] : NULL;
}

struct lines {
    int fd;
    size_t next;
    size_t filled;
    char chunk[4096];
    char line[PATH_MAX];
};

static bool read_line(struct lines *lines) {
    for (size_t length = 0;;) {
        if (lines->next == lines->filled) {
            ssize_t got = read(lines->fd, lines->chunk, sizeof lines->chunk);
            if (got <= 0)
                return false;
            lines->next = 0;
            lines->filled = (size_t)got;
        }
        char next = lines->chunk[lines->next++];
        lines->line[length] = '\0';
        if (next == '\n')
            return true;
        if (length + 1 < sizeof lines->line)
            lines->line[length++] = next;
    }
}

/* A line is "START-END MODE OFFSET DEVICE INODE PATH". A module begins where the offset is 0. */
static bool find_mapping(uintptr_t address, struct mapped_module *module) {
    static struct lines lines;
    lines.fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    lines.next = lines.filled = 0;
    bool is_found = false;
    module->path[0] = '\0';
    while (!is_found && lines.fd >= 0 && read_line(&lines)) {
        char *rest = NULL;
        uintptr_t start = strtoull(lines.line, &rest, 16);
        module->end = strtoull(rest + 1, &rest, 16);
        const char *path = strchr(rest, '/');
        if (path && strtoull(rest + strlen(" rwxp "), NULL, 16) == 0) {
            module->start = start;
            snprintf(module->path, sizeof module->path, "%s", path);
        }
        is_found = start <= address && address < module->end && path &&
                   strncmp(path, module->path, sizeof module->path - 1) == 0;
    }
    if (lines.fd >= 0)
        close(lines.fd);
    return is_found && memcmp((const void *)module->start, ELFMAG, SELFMAG) == 0;
}

static const ElfW(Phdr) *
    next_segment(const struct mapped_module *module, uint32_t type, const ElfW(Phdr) * after) {
    const ElfW(Ehdr) *header = (const void *)module->start;
    const ElfW(Phdr) *first = (const void *)(module->start + header->e_phoff);
    for (const ElfW(Phdr) *each = after ? after + 1 : first; each < first + header->e_phnum; each++)
        if (each->p_type == type)
            return each;
    return NULL;
}

static void read_build_id(struct mapped_module *module, const ElfW(Phdr) * notes) {
    uintptr_t at = module->bias + notes->p_vaddr;
    size_t alignment = larger(notes->p_align, 4);
    for (uintptr_t end = at + notes->p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const void *)at;
        const unsigned char *bytes =
            (const void *)round_up(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof module->build_id / 2)
            for (size_t i = 0; i < note->n_descsz; i++)
                snprintf(module->build_id + 2 * i, 3, "%02x", bytes[i]);
        at = round_up((uintptr_t)bytes + note->n_descsz, alignment);
    }
}

const struct mapped_module *mapped_code_module(uintptr_t address) {
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].start <= address && address < modules[i].end)
            return &modules[i];
    struct mapped_module *module = &modules[module_count];
    if (module_count == MOST_MODULES || !find_mapping(address, module))
        return NULL;
    const ElfW(Phdr) *first = next_segment(module, PT_LOAD, NULL);
    module->bias = module->start - (first ? first->p_vaddr - first->p_offset : 0);
    module->build_id[0] = '\0';
    for (const ElfW(Phdr) *notes = NULL; (notes = next_segment(module, PT_NOTE, notes));)
        read_build_id(module, notes);
    module_count++;
    return module;
}

/* The loader makes these absolute, unless the section is read-only. */
static uintptr_t dynamic_address(const struct mapped_module *module, int64_t tag) {
    const ElfW(Phdr) *segment = next_segment(module, PT_DYNAMIC, NULL);
    const ElfW(Dyn) *entry = segment ? (const void *)(module->bias + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    uintptr_t value = entry && entry->d_tag == tag ? entry->d_un.d_ptr : 0;
    return value && value < module->bias ? value + module->bias : value;
}

/* Only the hash table tells how many symbols there are: the last chain ends at the last. */
static size_t count_symbols(const struct mapped_module *module) {
    const uint32_t *old_table = (const void *)dynamic_address(module, DT_HASH);
    const uint32_t *table = (const void *)dynamic_address(module, DT_GNU_HASH);
    if (!table)
        return old_table ? old_table[1] : 0;
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    const uint32_t *chains = buckets + table[0];
    size_t last = 0;
    for (uint32_t i = 0; i < table[0]; i++)
        last = larger(last, buckets[i]);
    if (last < table[1])
        return 0;
    while (!(chains[last - table[1]] & 1))
        last++;
    return last + 1;
}

static const char *exported_function(const struct mapped_module *module, uintptr_t offset) {
    const ElfW(Sym) *symbols = (const void *)dynamic_address(module, DT_SYMTAB);
    const char *names = (const void *)dynamic_address(module, DT_STRTAB);
    for (size_t i = symbols && names ? count_symbols(module) : 0; i-- > 0;)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_shndx != SHN_UNDEF &&
            offset - symbols[i].st_value < symbols[i].st_size)
            return names + symbols[i].st_name;
    return NULL;
}

struct frame mapped_code_frame(uintptr_t address) {
    address = (uintptr_t)site_code((const void *)address);
    const struct mapped_module *module = mapped_code_module(address);
    if (!module)
        return (struct frame){.offset = address};
    return (struct frame){.function = exported_function(module, address - module->bias),
                          .module = base_name(module->path),
                          .offset = address - module->bias,
                          .build_id = *module->build_id ? module->build_id : NULL};
}
