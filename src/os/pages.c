#include "os/pages.h"

#include "os/fault_handler.h"
#include "os/modules.h"
#include "os/read_memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static uintptr_t page_of(uintptr_t address) {
    return address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
}

static bool are_mapped(uintptr_t first, uintptr_t end) {
    /* Sanitizers intercept the function, and would check the memory around. */
    return syscall(SYS_msync, page_of(first), end - page_of(first), MS_ASYNC) == 0 ||
           errno != ENOMEM;
}

/* A program that handles faults may admit a protected page on demand, as a garbage collector does.
 */
static bool program_handles_faults(void) {
    return !fault_is_fatal(SIGSEGV);
}

/* A page past the end of its file counts too, since the file may yet grow. madvise gives EFAULT for
 * that, and EINVAL for a protected page. */
static bool is_readable(uintptr_t address) {
    return memory_is_readable(page_of(address), 1) ||
           (madvise((void *)page_of(address), 1, MADV_POPULATE_READ) != 0 && errno == EFAULT);
}

bool pages_are_accessible(uintptr_t first, uintptr_t end) {
    if (first < LOWEST_ADDRESS || end < first)
        return false;
    int saved_errno = errno;
    bool are_accessible =
        (are_mapped(first, end) &&
         ((is_readable(first) && is_readable(end - 1)) || program_handles_faults())) ||
        gpu_runtime_is_loaded();
    errno = saved_errno;
    return are_accessible;
}

bool page_is_writable(uintptr_t address) {
    return probe_write(address) != EFAULT || program_handles_faults() || gpu_runtime_is_loaded();
}

/* Linux has known that advice since 5.14. Before, it has to write to each page for us. */
bool pages_reserve(void *memory, size_t size) {
    const uintptr_t first = page_of((uintptr_t)memory);
    const uintptr_t end = (uintptr_t)memory + size;
    if (madvise((void *)first, end - first, MADV_POPULATE_WRITE) == 0)
        return true;
    bool has_all = errno == EINVAL;
    for (uintptr_t page = first; has_all && page < end; page += SMALLEST_PAGE)
        has_all = probe_write(page) != EFAULT;
    return has_all;
}

uint64_t shm_folder_room(void) {
    int saved_errno = errno;
    struct statfs space;
    int failure = statfs(SHM_FOLDER, &space);
    errno = saved_errno;
    return failure || space.f_blocks == 0 || space.f_flags & ST_RDONLY
               ? UINT64_MAX
               : space.f_bavail * (uint64_t)space.f_bsize;
}
