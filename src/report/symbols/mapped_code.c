#include "report/symbols/mapped_code.h"

#include "os/objects.h"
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

static struct dl_phdr_info headers_of(const struct mapped_module *module) {
    const ElfW(Ehdr) *header = (const void *)module->start;
    return (struct dl_phdr_info){.dlpi_addr = module->bias,
                                 .dlpi_phdr = (const void *)(module->start + header->e_phoff),
                                 .dlpi_phnum = header->e_phnum};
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
    struct dl_phdr_info headers = headers_of(module);
    const ElfW(Phdr) *end = headers.dlpi_phdr + headers.dlpi_phnum;
    const ElfW(Phdr) *first = headers.dlpi_phdr;
    while (first < end && first->p_type != PT_LOAD)
        first++;
    module->bias = module->start - (first < end ? first->p_vaddr - first->p_offset : 0);
    module->build_id[0] = '\0';
    for (const ElfW(Phdr) *each = headers.dlpi_phdr; each < end; each++)
        if (each->p_type == PT_NOTE)
            read_build_id(module, each);
    module_count++;
    return module;
}

struct frame mapped_code_frame(uintptr_t address) {
    address = (uintptr_t)site_code((const void *)address);
    const struct mapped_module *module = mapped_code_module(address);
    if (!module)
        return (struct frame){.offset = address};
    struct dl_phdr_info headers = headers_of(module);
    struct object object = object_read(&headers, 0);
    return (struct frame){.function = object_function_at(&object, address),
                          .module = base_name(module->path),
                          .offset = address - module->bias,
                          .build_id = *module->build_id ? module->build_id : NULL};
}
