#include "os/object_writes.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static uintptr_t page_size(void) {
    return (uintptr_t)sysconf(_SC_PAGESIZE);
}

/* Another tool may have changed the protection, so the kernel is asked: to add 0 atomically. */
static bool is_writable(uintptr_t address) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, address,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

/* Of a page that is not writable. Some linkers put the symbol table beside the code. */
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

bool object_writes_allow(struct object_writes *writes, const void *address) {
    uintptr_t page = (uintptr_t)address & -page_size();
    for (int i = 0; i < writes->open_count; i++)
        if (writes->open_pages[i] == page)
            return true;
    if (writes->open_count == MOST_OPEN_PAGES)
        object_writes_end(writes);
    int saved_errno = errno;
    bool is_allowed = is_writable((uintptr_t)address & -sizeof(uint32_t));
    if (!is_allowed && errno == EFAULT &&
        mprotect((void *)page, page_size(), protection_of(writes->object, page) | PROT_WRITE) ==
            0) {
        writes->open_pages[writes->open_count++] = page;
        is_allowed = true;
    }
    writes->has_failed |= !is_allowed;
    errno = saved_errno;
    return is_allowed;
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
    if (object_writes_allow(&writes, (const void *)entry))
        __atomic_store_n(entry, function, __ATOMIC_RELEASE);
    return object_writes_end(&writes);
}
