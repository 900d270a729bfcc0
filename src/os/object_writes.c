#include "os/object_writes.h"

#include "os/read_memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t page_size(void) {
    return (uintptr_t)sysconf(_SC_PAGESIZE);
}

/* The protection of a page that is not writable. Some linkers put the symbols beside the code. */
static int protection_of(const struct object *object, uintptr_t page) {
    for (int i = 0; i < object->info.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->info.dlpi_phdr[i];
        uintptr_t start = object->info.dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && page + page_size() > start &&
            page < start + segment->p_memsz)
            return PROT_READ | PROT_EXEC;
    }
    return PROT_READ;
}

/* Another tool may have changed the protection, so the kernel is asked. */
static bool allow(struct object_writes *writes, const void *address) {
    uintptr_t page = (uintptr_t)address & -page_size();
    for (int i = 0; i < writes->open_count; i++)
        if (writes->open_pages[i] == page)
            return true;
    if (writes->open_count == MOST_OPEN_PAGES)
        object_writes_end(writes);
    int saved_errno = errno;
    int error = probe_write((uintptr_t)address);
    if (error == EFAULT && mprotect((void *)page, page_size(),
                                    protection_of(writes->object, page) | PROT_WRITE) == 0) {
        writes->open_pages[writes->open_count++] = page;
        error = 0;
    }
    writes->has_failed |= error != 0;
    errno = saved_errno;
    return !error;
}

void object_writes_store(struct object_writes *writes, const void *word, uintptr_t value) {
    if (allow(writes, word))
        __atomic_store_n((uintptr_t *)word, value, __ATOMIC_RELEASE);
}

void object_writes_hide(struct object_writes *writes, const elf_symbol *symbol) {
    if (allow(writes, &symbol->st_info))
        ((elf_symbol *)symbol)->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
}

bool object_writes_end(struct object_writes *writes) {
    while (writes->open_count > 0) {
        uintptr_t page = writes->open_pages[--writes->open_count];
        mprotect((void *)page, page_size(), protection_of(writes->object, page));
    }
    return !writes->has_failed;
}

bool object_write_entry(const struct object *object, any_function *entry, any_function function) {
    struct object_writes writes = {.object = object};
    object_writes_store(&writes, (const void *)entry, (uintptr_t)function);
    return object_writes_end(&writes);
}
